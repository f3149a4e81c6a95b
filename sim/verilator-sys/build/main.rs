//! With the feature `linked`, builds the named models into the program.

#[cfg(feature = "linked")]
mod link;
#[cfg(feature = "linked")]
#[path = "../src/models.rs"]
#[allow(dead_code, reason = "nothing here looks a model up")]
mod models;
#[cfg(feature = "linked")]
#[path = "../src/sources.rs"]
#[allow(dead_code, reason = "only the skipping form is linked")]
mod sources;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build");
    #[cfg(feature = "linked")]
    link::link().map_err(|error| format!("cannot build the simulator's models: {error}"))?;
    Ok(())
}
