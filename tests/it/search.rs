//! `sweep`, `tune` and the pictures, through the command line.

use crate::common::{self, repository, rung_json};
use rung::sweep::Range;
use serde_json::{Value, json};

const NAIVE: &str = "schedules/examples/naive.rung";
const PANEL: &str = "schedules/examples/panel.rung";

fn energy(json: &Value) -> u64 {
    json["energy"].as_str().unwrap_or_else(|| panic!("{json}")).parse().unwrap()
}

fn stdout(arguments: &[&str]) -> String {
    let output = common::rung().args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Tunes a file, and checks that what is offered costs what is claimed.
fn tuned(file: &str, options: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let written = folder.path().join("tuned.rung");
    let (status, json) = rung_json(&[&["tune", file, "-o", written.to_str().unwrap()], options].concat());
    assert_eq!(status, 0, "{json}");
    let settings = json["settings"].as_array().unwrap().iter().flat_map(|setting| ["-p", setting.as_str().unwrap()]);
    let score = ["score", written.to_str().unwrap(), "--model", json["model"].as_str().unwrap()];
    assert_eq!(rung_json(&score.into_iter().chain(settings).collect::<Vec<_>>()).1["energy"], json["energy"]);
    json
}

fn tuned_text(text: &str, options: &[&str]) -> Value {
    let file = tempfile::Builder::new().suffix(".rung").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    tuned(file.path().to_str().unwrap(), options)
}

#[test]
fn ranges_include_their_ends() {
    let values = |text: &str| text.parse::<Range>().map(|range| range.values);
    let listed = |text: &str| values(text).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
    assert_eq!(listed("n=16..2**7*2"), "16 32 64 128");
    assert_eq!(listed("n = 10..35+10, 3, 1..3"), "1 2 3 10 20 30");
    assert_eq!(listed("n=1..8*1.5"), "1 2 3 5 8");
    assert_eq!(listed("x=-0.3..0.3+0.1"), "-0.3 -0.2 -0.1 0.0 0.1 0.2 0.3");
    assert_eq!(listed("x=1e-3..0.1*10, 2"), "0.001 0.01 0.1 2.0");
    assert_eq!(values("x=0.5..1.5").unwrap().len(), 21);
    for wrong in ["x=1.0..0.5", "x=0.0..1*2", "x=0.5..1+0", "x=0.5..inf", "x=0.0..1+1e-300"] {
        assert_eq!(values(wrong).unwrap_err().cause, rung::Cause::Usage, "{wrong}");
    }
    assert_eq!(values("n=1..9223372036854775807*2").unwrap().len(), 63);
    for wrong in ["16..32", "n=", "n=8..4", "n=0..8*2", "n=1..8*1", "n=1..8+0", "n=1..2**40", "n=2**64", "n=1..8*é"] {
        assert_eq!(values(wrong).unwrap_err().cause, rung::Cause::Usage, "{wrong}");
    }
}

#[test]
fn a_sweep_gives_the_scores_and_the_crossovers() {
    let files = [NAIVE, "schedules/examples/strassen.rung", PANEL];
    let (status, json) = rung_json(&[&["sweep", "--over", "n=2..256*2,100", "-p", "rows=16"], &files[..]].concat());
    let rows = json["rows"].as_array().unwrap();
    assert_eq!((status, rows.len()), (0, 27));
    for (at, row) in rows.iter().enumerate() {
        let size = format!("n={}", row["value"]);
        let own = if at / 9 == 2 { &["-p", "rows=16"][..] } else { &[] };
        let (_, alone) = rung_json(&[&["score", files[at / 9], "-p", &size], own].concat());
        for key in ["energy", "floor", "ratio", "error"] {
            assert_eq!(row[key], alone[key], "{row}");
        }
    }
    let crossovers = json["crossovers"].as_array().unwrap();
    assert!(crossovers.iter().any(|one| one["cheaper"] == "strassen" && one["dearer"] == "naive"), "{crossovers:?}");
    for crossover in crossovers {
        let at = |who: &str, value: &str| {
            energy(
                rows.iter().find(|row| row["schedule"] == crossover[who] && row["value"] == crossover[value]).unwrap(),
            )
        };
        assert!(at("cheaper", "before") > at("dearer", "before") && at("cheaper", "from") < at("dearer", "from"));
    }
    let csv = stdout(&["sweep", NAIVE, "--over", "n=4", "--csv"]);
    assert_eq!(csv, "schedule,n,energy,floor,ratio,floor_class,error\nnaive,4,1316,480,2.742,classical,\n");
    for options in [&["--over", "m=4"][..], &["--over", "n=4", "-p", "rows=2"], &["--over", "n=4", "-p", "n=2"]] {
        assert_eq!(rung_json(&[&["sweep", NAIVE], options].concat()).0, 2);
    }
    assert_eq!(rung_json(&["sweep", files[1], "--over", "n=5,7"]).0, 1);
}

#[test]
fn the_plot_in_the_readme_is_up_to_date() {
    let page = std::fs::read_to_string(repository("docs/searching.md")).unwrap().replace("\\\n", "");
    let picture = "docs/energy-over-floor.svg";
    let fresh = tempfile::NamedTempFile::new().unwrap();
    let command = page.lines().find(|line| line.starts_with("rung sweep") && line.ends_with(picture)).unwrap();
    let command = command.replace('\'', "").replace(picture, fresh.path().to_str().unwrap());
    stdout(&command.split_whitespace().skip(1).collect::<Vec<_>>());
    assert!(std::fs::read(fresh).unwrap() == std::fs::read(repository(picture)).unwrap(), "run `{command}`");
}

#[test]
fn a_floor_is_drawn_only_where_it_leaves_the_curves_their_height() {
    let picture = tempfile::NamedTempFile::new().unwrap();
    for (fixed, range, has_floor) in [("rows=8", "n=16..4096*2", true), ("n=1024", "rows=8..64+8", false)] {
        stdout(&["sweep", PANEL, "-p", fixed, "--over", range, "--plot", picture.path().to_str().unwrap()]);
        assert_eq!(std::fs::read_to_string(&picture).unwrap().contains(">floors<"), has_floor, "{range}");
    }
}

#[test]
fn pictures_keep_names_as_text_and_survive_empty_programs() {
    let folder = tempfile::tempdir().unwrap();
    let [file, picture] = ["<b>&.rung", "out.svg"].map(|name| folder.path().join(name).display().to_string());
    for text in ["param n = 1", "param n = 20000\nmem x[n]; input x; x += x; output x"] {
        std::fs::write(&file, text).unwrap();
        let scores = ["dally", "tape", "grid"].map(|model| ["score", "--model", model]);
        for command in scores.into_iter().chain([["sweep", "--over", "n=0..5"], ["sweep", "--over", "n=3"]]) {
            stdout(&[&command[..], &[&file, "--plot", &picture]].concat());
            let svg = std::fs::read_to_string(&picture).unwrap();
            assert!(svg.contains("&lt;b&gt;&amp;") && !svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        }
    }
}

#[test]
fn tune_matches_the_best_published_panel_and_repeats_itself() {
    let options = ["-p", "n=8192", "--budget", "1500", "--seed", "7"];
    let [first, second] = [(); 2].map(|()| tuned(PANEL, &options));
    assert!(first["energy_without_pins"].as_str().unwrap().parse::<u64>().unwrap() <= 118_953_083_721_334, "{first}");
    assert_eq!([&first["settings"], &first["pins"]], [&second["settings"], &second["pins"]]);
    assert!(first["candidates"].as_u64().unwrap() <= 1500);
    assert_eq!(tuned(PANEL, &["-p", "rows=3", "--budget", "200"])["parameters"]["rows"], 3);
}

#[test]
fn tune_pins_buffers_that_share_cells() {
    let naive = tuned(NAIVE, &["--budget", "200"]);
    assert!(energy(&naive) < 340_704);
    assert!(
        naive["pins"]
            .as_array()
            .unwrap()
            .contains(&json!({ "line": 9, "old": "mem t at 1 + 3*n*n", "new": "mem t at 1" }))
    );
    let text = "mem cold[50]; input cold\n\
                { mem a[4] at 900 = cold[0]; for i in 0..99 { a += a }; cold[0] = a[0] }\n\
                { mem b[4] far = cold[1]; for i in 0..99 { b += b }; cold[1] = b[0] }\noutput cold";
    let pins = tuned_text(text, &[])["pins"].clone();
    let pins: Vec<_> = pins.as_array().unwrap().iter().map(|pin| pin["new"].as_str().unwrap()).collect();
    assert_eq!(pins, ["mem cold[50] at 5", "mem a[4] at 1 = cold[0]", "mem b[4] at 1 = cold[1]"]);
    tuned("schedules/examples/strassen.rung", &["--budget", "100"]);
    tuned("schedules/examples/placement.rung", &["--budget", "100", "--model", "grid"]);
}

#[test]
fn tune_offers_nothing_invalid_or_wrong() {
    // Below 5 the last read is of an unwritten cell, and 5 is refused outright.
    let text = "param t = 19 in 1..20\nrequire t != 5\nmem x[20]; mem y\nx[..t] = 1\ny = x[t - 1] + x[4]\noutput y";
    assert_eq!(tuned_text(text, &["--no-placement"])["parameters"]["t"], 6);
    // Too few passes are cheaper and valid, but do not sort.
    let sort = "task sort\nword i32\nuse sorting\nparam n = 6 in 2..9\nparam passes = 9 in 1..12\nmem x[n]; input x\n\
                for p in 0..passes { for i in 1..n { order(x[i - 1], x[i]) } }\noutput x";
    let json = tuned_text(sort, &["--budget", "200"]);
    assert_eq!((&json["parameters"], &json["judged"]), (&json!({ "n": 6, "passes": 5 }), &json!(true)));
    assert_eq!(rung_json(&["tune", NAIVE, "--no-placement"]).0, 2);
}

#[test]
fn tuning_goes_on_past_candidates_that_fail_the_judge() {
    let tune = |more: &[&str]| rung_json(&[&["tune", "tests/cases/sort_tuned.rung", "--no-placement"], more].concat());
    let (status, json) = tune(&["--seconds", "3000"]);
    assert!(status == 0 && json["energy"].as_str().unwrap().parse::<u64>().unwrap() <= 35_088, "{json}");
    assert!(json["rejected"].as_u64().unwrap() > 32, "{json}");
    assert!(json["cheapest_rejected"]["reason"].as_str().unwrap().contains("is wrong"), "{json}");
    // No number of passes in the range makes so steep a comb sort.
    let (status, json) = tune(&["-p", "shrink=400"]);
    assert!(status == 1 && json["error"]["hint"].as_str().unwrap().contains("no other setting"), "{json}");
}

#[test]
fn tuning_starts_from_a_default_that_is_invalid_or_wrong() {
    let (status, json) = rung_json(&["tune", "tests/cases/tune_start.rung", "-p", "n=4", "--no-placement"]);
    assert!(status == 0 && json["valid"] == 3 && json["start_note"].as_str().unwrap().contains("t=4"), "{json}");
    let (status, json) = rung_json(&["tune", "tests/cases/tune_start.rung", "-p", "n=4", "-p", "t=3"]);
    assert!(status == 1 && json["error"]["cause"] == "require", "{json}");

    let folder = crate::folder::Folder::new();
    folder.copy("tests/cases/sort_tuned.rung");
    folder.write("wrong.yaml", "schedule: sort_tuned.rung\nparameters: {n: 16, shrink: 159, finish: 0}");
    let (status, json) = folder.json("tune wrong.yaml --no-placement");
    assert!(status == 0 && json["judged"] == true && json["start_note"].as_str().unwrap().contains("fails"), "{json}");
}
