//! Runs JavaScript in QuickJS, within limits of time and memory.
