//! The Custom::StackInstance resource for CloudFormation.

fn main() {}
