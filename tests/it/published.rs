//! Whether the published judges would take a program, and what `expand` writes for them.

use crate::common::{rung_json, shared};
use crate::folder::Folder;
use serde_json::json;

const SUMMED: &str = "task matmul\nword i32\nparam n = 4\nmem A[n, n]; mem B[n, n]; mem C[n, n] = 0\n\
                      IN A, B\nfor i in 0..n { for k in 0..n { C[i] += A[i, k] * B[k] } }\nOUT C";

fn resident() -> String {
    SUMMED.replace("IN", "input").replace("OUT", "output")
}

#[test]
fn each_spelling_that_a_judge_lacks_is_named() {
    let folder = Folder::new();
    let traces = [
        ("1,2\r\n\r\nmul 3, 1, 2; 3", None),
        ("1,2\nmul 3,1,2 # the product\n3", Some("comments")),
        ("1,2\nMUL 3,1,2\n3", Some("upper-case")),
        ("1,2\nmul\t3,1,2\n3", Some("a tab")),
        ("\u{feff}1,2\nmul 3,1,2\n3", Some("byte-order mark")),
        ("1,2\n%3 = mul %1, %2\n3", Some("`%1")),
        ("1,2\nset 4,0\nmul 3,1,2\nadd 3,4\n3", Some("`set`")),
        ("recv 1\nrecv 2\nmul 1,2\nsend 1", Some("`recv`")),
    ];
    for (text, objection) in traces {
        folder.write("unit.ir", text);
        let (_, verdict) = folder.json("judge unit.ir --task matmul");
        let Some(objection) = objection else {
            assert_eq!((&verdict["published"], &verdict["objections"]), (&json!("accepted"), &json!([])));
            continue;
        };
        assert!(
            verdict["published"] == "exported" && verdict["objections"][0].as_str().unwrap().contains(objection),
            "{verdict}"
        );
        folder.rung("expand unit.ir --task matmul -o export.ir");
        let (_, export) = folder.json("judge export.ir --task matmul");
        assert_eq!(
            (&export["published"], &export["energy"]),
            (&json!("accepted"), &verdict["published_cost"]),
            "{text}"
        );
    }
}

#[test]
fn expand_writes_what_the_judge_takes() {
    let folder = Folder::new();
    let programs = [
        (resident(), true),
        (resident().replace("output C", "mem z = 0; mem y = z; C[0, 0] = y - (z - C[0, 0]) + z * y\noutput C"), false),
        (SUMMED.replace("IN", "recv").replace("OUT", "send"), false),
        (SUMMED.replace("IN A, B", "input A; recv B").replace("OUT C", "send C[0]; output C[1..]"), false),
    ];
    for (text, keeps_energy) in programs {
        folder.write("product.rung", &text);
        let (_, verdict) = folder.json("judge product.rung --log log");
        assert!(!folder.json("expand product.rung -o export.ir").1["rewrites"][0].is_null());
        let (_, export) = folder.json("judge export.ir --task matmul");
        assert_eq!((&export["evidence"], &export["published"]), (&json!("proved"), &json!("accepted")), "{text}");
        assert_eq!(export["energy"], verdict["published_cost"]);
        assert_eq!(export["energy"] == verdict["energy"], keeps_energy, "{text}");
        assert!(folder.text("expand product.rung --verbatim").contains("set "));
    }
    assert!(folder.text("board log").contains("exported, at "));
}

#[test]
fn a_program_that_no_export_can_carry_is_refused() {
    let folder = Folder::new();
    folder.write("product.rung", &resident());
    let long = "parity.rung -p n=32 -p k=5 -p m=18 -p exchanges=9000 --seeds 0..4";
    for (entry, why) in
        [("product.rung -p n=5", "only sizes"), ("parity.rung", "only sizes"), (long, "may have 2000000")]
    {
        let (status, verdict) = folder.json(&format!("judge {entry}"));
        assert!(
            status == 0 && verdict["published"] == "refused" && verdict["objections"].to_string().contains(why),
            "{verdict}"
        );
    }
    assert!(rung_json(&["judge", "schedules/sort/bitonic.yaml", "-p", "n=4"]).1["published"].is_null());
}

#[test]
fn the_records_have_their_counts_on_the_dev_suite() {
    let Some(folder) = shared("published/live") else { return };
    let records = [
        ("packedstatic20", "86753", 266),
        ("packedroute40", "147000", 452),
        ("packedroute60", "176331", 693),
        ("packedroute80", "196139", 861),
        ("packedscan5", "392666", 1_024),
    ];
    for (name, cost, correct) in records {
        let file = folder.join(format!("{name}_mask32.ir.gz"));
        let judge = |more: &[&str]| {
            rung_json(&[&["judge", file.to_str().unwrap(), "--task", "sparse_parity"], more].concat()).1
        };
        let verdict = judge(&["--suite", "mask-dev"]);
        let found = ["cost", "correct", "total", "published"].map(|key| verdict[key].clone());
        assert_eq!(found, [json!(cost), json!(correct), json!(1_024), json!("accepted")]);
        assert!(verdict["pilot"].is_string());
        let fresh = judge(&[]);
        assert!(fresh["passed"] == true && fresh["pilot"].is_null(), "{fresh}");
    }
}

#[test]
fn a_suite_needs_its_task_and_can_be_verified() {
    let folder = Folder::new();
    folder.copy("schedules/sparse/live-20.yaml");
    folder.copy("schedules/sparse/live-20.ir");
    assert_eq!(folder.json("judge live-20.yaml --suite other --secrets 256 --log log").1["total"], 2_048);
    assert_eq!(folder.json("board log --verify").1["contests"][0]["entries"][0]["verified"], true);
    for line in [
        "naive.rung --suite a",
        "parity.rung --suite a",
        "live-20.yaml --suite a --secrets 0",
        "live-20.yaml --suite a --seeds 1",
    ] {
        assert_eq!(folder.json(&format!("judge {line}")).0, 2, "{line}");
    }
}
