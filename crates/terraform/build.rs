//! Generates the gRPC servers. protox reads the definitions, so the build needs no `protoc`.

use protox::prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use protox::prost_reflect::prost_types::{FieldDescriptorProto, FileDescriptorSet};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut files = protox::compile(["tfplugin6.5.proto", "controller.proto"], ["proto"])?;
    add_write_only(&mut files).ok_or("the protocol has no Schema.Attribute")?;
    tonic_prost_build::configure().build_client(false).generate_default_stubs(true).compile_fds(files)?;
    Ok(())
}

/// The one field that we need of a later version of the protocol. It is added here, so that the copy stays unchanged.
fn add_write_only(files: &mut FileDescriptorSet) -> Option<()> {
    // The generator would look for the new field's comment there.
    files.file.iter_mut().for_each(|file| file.source_code_info = None);
    let schema = files.file.iter_mut().flat_map(|file| &mut file.message_type).find(|it| it.name() == "Schema")?;
    schema.nested_type.iter_mut().find(|message| message.name() == "Attribute")?.field.push(FieldDescriptorProto {
        name: Some("write_only".into()),
        number: Some(11),
        label: Some(Label::Optional.into()),
        r#type: Some(Type::Bool.into()),
        ..Default::default()
    });
    Some(())
}
