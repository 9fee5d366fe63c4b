//! Plan and apply for AWS CloudFormation StackSets.

fn main() {}
