mod decimals;
mod live;
mod meta;
mod plugins;
mod registry;
