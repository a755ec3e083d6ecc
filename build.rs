fn main() {
    // The standard library is embedded as a folder, whose contents cargo does not otherwise watch.
    println!("cargo::rerun-if-changed=stdlib");
}
