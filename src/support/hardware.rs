//! The machine on which times were measured.

/// Its processor, the cores in use and the system, in one line.
pub fn hardware() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let name = processors.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let name = name.map_or("unknown processor", |(_, name)| name.trim());
    let cores = match rayon::current_num_threads() {
        1 => "1 core".to_owned(),
        count => format!("{count} cores"),
    };
    format!("{name}, {cores}, {} {}", std::env::consts::ARCH, std::env::consts::OS)
}
