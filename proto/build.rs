//! Generates the messages, services and JSON forms with protox, so that nobody needs protoc.

use std::path::PathBuf;

use prost::Message;

const PLAY: &str = "zoned/v1/play.proto";
const ADMIN: &str = "zoned/v1/admin.proto";
const NODE: &str = "zoned/v1/node.proto";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=zoned");
    tonic_prost_build::configure()
        .bytes(".zoned.v1.PlayResponse.frame")
        .bytes(".zoned.v1.PlayResponse.patch")
        .btree_map(".zoned.v1.GetMapResponse")
        .codec_path("crate::codec::SmallBuffers")
        .compile_fds(protox::compile([PLAY, ADMIN, NODE], ["."])?)?;

    let out = PathBuf::from(std::env::var("OUT_DIR")?);

    // A newer peer may send more fields.
    let play = protox::compile([PLAY], ["."])?.encode_to_vec();
    std::fs::write(out.join("descriptors"), &play)?;
    pbjson_build::Builder::new()
        .register_descriptors(&play)?
        .ignore_unknown_fields()
        .build(&[".zoned.v1"])?;

    // People write these by hand, so a misspelt field is an error and a default is spelt out.
    let folder = out.join("admin");
    let admin = protox::compile([ADMIN], ["."])?.encode_to_vec();
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join("descriptors"), &admin)?;
    pbjson_build::Builder::new()
        .register_descriptors(&admin)?
        .btree_map([".zoned.v1.GetMapResponse"])
        .emit_fields()
        .out_dir(folder)
        .build(&[".zoned.v1"])?;
    Ok(())
}
