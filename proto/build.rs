//! Generates the messages, services and JSON forms with protox, so that nobody needs protoc.

use prost::Message;

const FILES: [&str; 3] = ["zoned/v1/play.proto", "zoned/v1/admin.proto", "zoned/v1/node.proto"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=zoned");
    tonic_prost_build::configure()
        .bytes(".zoned.v1.PlayResponse.frame")
        .compile_fds(protox::compile(FILES, ["."])?)?;

    // Only what travels over WebSocket needs a JSON form. A newer peer may send more fields.
    pbjson_build::Builder::new()
        .register_descriptors(&protox::compile(&FILES[..1], ["."])?.encode_to_vec())?
        .ignore_unknown_fields()
        .build(&[".zoned.v1"])?;
    Ok(())
}
