//! What a manifest may cost, beyond the limits on any document. Each is above AWS's own quota.

/// AWS's quota is 1,000 for each administrator account.
pub const MAX_SETS: usize = 5_000;
/// Listed accounts times regions, over the targets of one set. AWS's quota is 100,000.
pub const MAX_CELLS: usize = stackfleet_core::resolve::MAX_CELLS;
/// Waves of one set.
pub const MAX_WAVES: usize = 200;
/// Accounts in one account list.
pub const MAX_ACCOUNTS: usize = 100_000;
/// Values read from one manifest, counting defaults and account lists again for each set that uses them.
pub const MAX_VALUES_READ: usize = 5_000_000;
/// Variables defined by way of one another.
pub const MAX_VARIABLE_DEPTH: usize = 16;
/// Errors shown for one file.
pub const MAX_PROBLEMS: usize = 50;
/// Accounts in a sandbox's scenario.
pub const MAX_SCENARIO_ACCOUNTS: usize = 10_000;
