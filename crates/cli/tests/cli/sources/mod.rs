//! Values that come from outside the manifest: SSM, parameter files, the organization and each instance's neighbour.

mod own_outputs;
mod parameter_files;
mod secure_strings;
mod ssm;
