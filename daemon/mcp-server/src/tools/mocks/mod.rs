//! The `mocks` toolset: mock servers' files. `run_mock`, which is always offered, starts them.

pub(crate) mod create_mock;
pub(crate) mod create_requests_from_mock;
pub(crate) mod delete_mock;
pub(crate) mod delete_mock_route;
pub(crate) mod generate_fake_data;
pub(crate) mod save_example;
pub(crate) mod save_mock_route;
