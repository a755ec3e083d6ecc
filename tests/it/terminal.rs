//! Colour, and pipes that close.

use crate::common::{repository, shell};

/// util-linux's `script` gives a command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn colour_is_for_a_terminal_that_has_not_refused_it() {
    for arguments in ["--help", "score --wrong", "score missing.rung"] {
        let is_coloured = |line: String| {
            let mut command = shell(&line, &repository(""));
            command.env("TERM", "xterm").env_remove("NO_COLOR").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
            let output = command.output().unwrap();
            let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert!(text.contains("rung"), "{line}: {text}");
            text.contains('\x1b')
        };
        let on_terminal = format!("script --quiet --command 'rung {arguments}' /dev/null");
        assert!(!is_coloured(format!("rung {arguments}")), "{arguments}");
        assert!(!is_coloured(format!("NO_COLOR=1 {on_terminal}")), "{arguments}");
        assert!(is_coloured(on_terminal), "{arguments}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for line in [
        "rung --help",
        "rung completions zsh",
        "rung schedules",
        "rung score naive.rung --by line",
        "rung score naive.rung --json",
        "rung expand panel.rung -p n=1000",
        "rung expand panel.rung -p n=1000 -o /dev/stdout",
        "rung expand blur.rung --emit loops",
        "rung sweep panel.rung --over n=1..100 --csv",
        "rung judge naive.rung",
        "seq 8 | rung run naive.rung -p n=2 --input -",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = shell(line, &repository("schedules/examples")).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}
