use super::*;
use rayon::prelude::*;
use rung::backend::Backend;
use rung::internal::kernels::gpu::{Card, Device, Role, Simulation};
use rung::judge::Entry;
use rung::tasks::mnist::{Data, Draws, Tier};
use std::collections::HashSet;
use std::path::PathBuf;

/// Makes launches look cheap, so that small programs are mapped as large ones are.
pub const CHEAP_LAUNCH: f64 = 4.0;

/// Gives the roles that loops were given.
pub fn simulation_agrees(subject: &Subject, device: Device, label: &str) -> Vec<Role> {
    let roles = device
        .kernels()
        .flat_map(|kernel| &kernel.loops)
        .chain(device.host_loops())
        .map(|report| report.role)
        .collect();
    let simulation = Simulation::new(device).unwrap();
    agrees(subject, label, |input| simulation.run(input, input.len() as u64, &Default::default()));
    roles
}

#[test]
fn examples_equal_the_reference_in_simulation() {
    for (name, parameters) in EXAMPLES {
        let subject = example(name, parameters);
        for device in [Device::plan(program(&subject)), Device::plan_with(program(&subject), CHEAP_LAUNCH)] {
            simulation_agrees(&subject, device.unwrap(), &format!("{name} {parameters:?}"));
        }
    }
}

#[test]
fn random_schedules_equal_the_reference_in_simulation() {
    let mut roles = HashSet::new();
    for (at, (subject, label)) in random_schedules(120).enumerate() {
        let device = Device::plan_with(program(&subject), [CHEAP_LAUNCH, 30.0, 120.0, 1e4][at / 6 % 4]).unwrap();
        roles.extend(simulation_agrees(&subject, device, &label));
    }
    let wanted = [Role::Grid, Role::Threads, Role::Barriers, Role::Inside, Role::Host];
    assert!(wanted.iter().all(|role| roles.contains(role)), "{roles:?}");
}

#[test]
fn random_descent_loops_equal_the_reference_in_simulation() {
    let check = |seed: u64| {
        let text = descents::schedule(seed);
        let subject = schedule(&text);
        let device = Device::plan_with(program(&subject), 1e9).unwrap();
        let source = device.cuda();
        let declarations = source.split(['{', '}', ';', '\n']).map(str::trim);
        let shared: String = declarations.filter(|statement| statement.starts_with("shared ")).collect();
        let used = [shared.contains('W'), shared.contains('X'), source.contains("early"), source.contains("held")];
        simulation_agrees(&subject, device, &format!("seed {seed}\n{text}"));
        used
    };
    let used: Vec<[bool; 4]> = seeds(36).into_par_iter().map(check).collect();
    assert!((0..4).all(|at| used.iter().any(|used| used[at])), "{used:?}");
}

#[test]
fn random_schedules_equal_the_reference_on_a_card() {
    if let Err(why) = Card::open() {
        return common::skip(&why.message);
    }
    let descents = seeds(36).map(|seed| (schedule(&descents::schedule(seed)), format!("descent {seed}")));
    let all: Vec<_> = random_schedules(36).chain(descents).collect();
    all.par_iter().enumerate().for_each(|(at, (subject, label))| {
        let device = Device::plan_with(program(subject), [CHEAP_LAUNCH, 30.0, 1e3, 1e9][at / 6 % 4]).unwrap();
        let loaded = std::cell::RefCell::new(Card::open().unwrap().load(device).unwrap());
        agrees(subject, label, |input| loaded.borrow_mut().run(input));
    });
}

/// Compilers make minima, maxima and absolute values of these, which may differ in zeros and NaNs.
pub fn selections(keeps_nans: i64, multiplies: i64) -> Subject {
    open("scripts/gpu/selections.rung", &[("keeps_nans", keeps_nans), ("multiplies", multiplies)])
}

#[test]
fn selections_keep_the_bits_of_zeros_and_nans() {
    let positive = [0, 1, 0x3f80_0000, 0x4000_0000, 0x7f80_0000, 0x7f80_0001, 0x7fc0_0000, 0x7fc1_2345];
    let cells = positive.map(|bits: u32| [bits, bits | 1 << 31]).concat();
    let card = Card::open().inspect_err(|why| common::skip(&why.message));
    for (keeps_nans, multiplies) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let subject = selections(keeps_nans, multiplies);
        let ptx = Device::plan(program(&subject)).unwrap().ptx();
        assert!(ptx.contains("selp.f32") && !ptx.contains("min.f32") && !ptx.contains("max.f32"));
        let expected = crate::common::interpret(&subject, Word::F32, &cells).unwrap();
        for backend in [Backend::Cpu, Backend::CudaSim].into_iter().chain(card.is_ok().then_some(Backend::Cuda)) {
            let found = backend.prepare(&subject, Word::F32).unwrap().run(&cells, &Default::default()).unwrap();
            let wrong = found.iter().zip(&expected).enumerate().find(|(_, (found, expected))| found != expected);
            assert!(wrong.is_none(), "{} with {keeps_nans} and {multiplies}: {wrong:x?}", backend.name());
        }
    }
}

/// The larger size fits neither shared memory nor a thread's stack.
#[test]
fn blocks_with_locals_of_any_size_equal_the_reference() {
    let step = "mem y[n] = x[n - 1..-1 by -1] * x + A[i, j]\nmem arm = y[t] & 1\n\
        mode arm as k in 0..2 { x = y + k; x[1..] -= y[..n - 1] }";
    let cases = [
        (
            format!("for i in 0..5 {{ for j in 0..i {{ mem x[n] = v; for t in 0..3 {{ {step} }}; send x }} }}"),
            Role::Blocks,
        ),
        (
            "for i in 0..5 { for j in 0..5 { mem x[n]; x[0] = A[i, j]\n\
          for t in 1..n { x[t] = x[t - 1] * v[t] + 1 }; for t in 0..n { A[i, j] = A[i, j] * 3 + x[n - 1 - t] } } }"
                .into(),
            Role::Grid,
        ),
    ];
    for ((body, role), n) in cases.iter().flat_map(|case| [(case, 300), (case, 13_000)]) {
        let text = format!("word i32\nlet n = {n}\nmem A[5, 5]; mem v[n]; input A, v\n{body}\noutput A");
        let subject = schedule(&text);
        let roles = simulation_agrees(&subject, Device::plan_with(program(&subject), CHEAP_LAUNCH).unwrap(), &text);
        assert!(roles.contains(role) || (*role == Role::Grid && roles.contains(&Role::Threads)), "{text}\n{roles:?}");
    }
}

#[test]
fn tiled_products_with_ragged_edges_equal_the_interpreter() {
    let batched = "word f32\nmem A[3, 40, 37]; mem B[50, 37]; mem C[3, 50, 40]; input A, B, C\n\
        for b in 0..3 { for k in 36..-1 by -1 { for i in 0..40 { C[b, .., i] -= A[b, i, k] * B[.., k] } } }\noutput C";
    for subject in [example("naive", &[("n", 530)]), example("panel", &[("n", 301)]), schedule(batched)] {
        let device = Device::plan_with(program(&subject), CHEAP_LAUNCH).unwrap();
        let word = subject.word().unwrap();
        assert!(device.kernels().flat_map(|kernel| &kernel.loops).any(|report| report.role == Role::Tiles));
        let mut random = Pcg64::seed_from_u64(2);
        let input: Vec<u32> = (0..device.input_words()).map(|_| random.random::<f32>().to_bits()).collect();
        let expected = Backend::Interp.prepare(&subject, word).unwrap().run(&input, &Default::default()).unwrap();
        assert!(
            Simulation::new(device).unwrap().run(&input, 0, &Default::default()).unwrap()
                == Outcome::Finished(expected)
        );
    }
}

#[test]
fn a_factorisation_leaves_its_one_block_once_its_reads_would_crowd_that() {
    for (n, is_on_host) in [(100, false), (480, true)] {
        let device = Device::plan(program(&example("ldl", &[("n", n)]))).unwrap();
        assert_eq!(!device.host_loops().is_empty(), is_on_host, "{n}");
    }
}

fn estimated_milliseconds(subject: &Subject) -> f64 {
    let device = Device::plan(program(subject)).unwrap();
    let kernels = device.kernels().zip(device.estimated_microseconds());
    kernels.map(|(kernel, microseconds)| kernel.launches as f64 * microseconds / 1e3).sum()
}

#[test]
fn the_estimates_fit_the_two_measurements_and_the_first_entry_is_within_its_budgets() {
    for (path, measured) in [("schedules/mnist/original.rung", 14.1), ("src/run/measure/product.rung", 5.44)] {
        let estimated = estimated_milliseconds(&open(path, &[]));
        assert!((estimated / measured - 1.0).abs() < 0.03, "{path}: {estimated}");
    }
    let entry = open("schedules/mnist/a100-1.rung", &[]);
    assert!(rung::counts(&entry).unwrap().instructions() <= 5_000_000_000_u64.into());
    assert!(estimated_milliseconds(&entry) < 0.8);
}

/// NVIDIA's assembler compiles every function again for each kernel that reaches it.
#[test]
fn a_deep_recursion_is_called_from_one_kernel() {
    let device = Device::plan(program(&example("strassen", &[("n", 256)]))).unwrap();
    let work: Vec<_> = device.kernels().map(|kernel| kernel.work).collect();
    let total: f64 = work.iter().sum();
    assert!(work.iter().any(|&own| own > 0.99 * total), "{work:?}");
}

#[test]
fn the_original_learner_takes_few_launches_and_equals_the_interpreter_at_full_size() {
    let subject = open("schedules/mnist/original.rung", &[]);
    let device = Device::plan(program(&subject)).unwrap();
    assert!(device.launches() <= 100, "{}", device.launches());
    let images =
        program(&subject).parameters.iter().find(|parameter| &*parameter.name == "train").unwrap().value.to_string();
    let over_images = |report: &&rung::internal::kernels::gpu::LoopReport| report.trips.to_string() == images;
    let features = device.kernels().find(|kernel| kernel.work > 1e8).unwrap();
    assert!(matches!(features.loops.iter().find(over_images).unwrap().role, Role::Grid | Role::Blocks));

    let Some(folder) = common::shared("mnist") else { return };
    let (tape, _) = Draws::new(Tier::Original, &Data { folder: Some(folder), ..Data::default() }).unwrap().draw(0);
    let run = |backend: Backend| backend.prepare(&subject, Word::F32).unwrap().run(&tape, &Default::default()).unwrap();
    let expected = run(Backend::Interp);
    assert!(run(Backend::CudaSim) == expected && run(Backend::Cpu) == expected);
}

#[test]
fn a_large_product_has_many_threads_and_shared_tiles() {
    for name in ["naive", "panel", "halving"] {
        let device = Device::plan(program(&example(name, &[("n", 4096)]))).unwrap();
        let product = device.kernels().find(|kernel| kernel.work > 1e11).unwrap();
        assert!(product.blocks * u64::from(product.threads) >= 65_536 && product.shared_bytes > 0, "{product:?}");
        assert!(device.launches() <= 5 && device.ptx().contains("ld.shared"), "{name}");
    }
}

#[test]
fn the_explanation_names_the_dependence_that_keeps_a_loop_serial() {
    let (status, json) = common::rung_json(&["lower", "schedules/examples/ldl.rung", "-p", "n=100", "--explain"]);
    let kernels = json["kernels"].as_array().unwrap().iter().flat_map(|kernel| kernel["loops"].as_array().unwrap());
    let loops: Vec<_> = kernels.chain(json["host_loops"].as_array().unwrap()).collect();
    let at = |line: u64| *loops.iter().find(|report| report["line"] == line).unwrap();
    assert_eq!((status, &at(12)["dependence"], &at(12)["role"]), (0, &"A".into(), &"barriers".into()));
    assert_eq!((&at(14)["parallel"], &at(14)["role"]), (&true.into(), &"threads".into()));
    assert_eq!((&at(6)["dependence"], &at(6)["role"]), (&"A".into(), &"inside".into()));
}

/// Every program that has a manifest or is an example, at its own size. NVIDIA's tools take minutes over long code, so
/// without `RUNG_LARGEST` the long traces are left out, and the multilevel product has few levels.
pub fn shipped_programs() -> Vec<(String, Subject)> {
    let files = |folder: PathBuf| std::fs::read_dir(folder).into_iter().flatten().map(|file| file.unwrap().path());
    let is_entry = |path: &PathBuf| {
        let name = path.to_str().unwrap();
        (name.ends_with(".yaml") && !name.ends_with(".task.yaml")) || path.parent().unwrap().ends_with("examples")
    };
    let paths = files(common::repository("schedules")).flat_map(files).filter(is_entry);
    let is_full = std::env::var_os("RUNG_LARGEST").is_some();
    let open = |path: PathBuf| {
        let is_shrunk = !is_full && path.ends_with("multilevel.yaml");
        let terms = if is_shrunk { rung::Terms::default().with("n", 16) } else { Default::default() };
        Entry::open(&path, terms).unwrap().into_subject()
    };
    let is_long_trace = |subject: &Subject| {
        matches!(subject, Subject::Trace(_)) && rung::counts(subject).unwrap().instructions() > 1_000.into()
    };
    let programs = paths.map(|path| (path.display().to_string(), open(path)));
    programs.filter(|(_, subject)| is_full || !is_long_trace(subject)).collect()
}

/// Those, and the examples again at a large size.
fn all_programs() -> Vec<(String, Subject)> {
    let large =
        [("naive", 4096), ("panel", 4096), ("halving", 4096), ("fft", 1 << 20), ("bitonic", 1 << 14), ("ldl", 2048)];
    let large = large.map(|(name, n)| (format!("{name} at {n}"), example(name, &[("n", n)])));
    shipped_programs()
        .into_iter()
        .chain(large)
        .chain([("strassen at 512".to_owned(), example("strassen", &[("n", 512), ("leaf", 128)]))])
        .collect()
}

/// Every operation on reals rounds once, to nearest, and keeps subnormals.
pub fn assert_exact(name: &str, ptx: &str) {
    for opcode in ptx.lines().filter_map(|line| line.split_whitespace().find(|word| !word.starts_with('@'))) {
        let real = opcode.ends_with(".f32") || opcode.ends_with(".f64");
        // NVRTC may count a loop in `f64`, which is exact.
        let is_count = opcode == "add.f64";
        let arithmetic =
            !is_count && ["add.", "sub.", "mul.", "div.", "rcp."].iter().any(|start| opcode.starts_with(start));
        let inexact = ["fma.", "mad.", ".ftz", ".approx", ".full"].iter().any(|part| opcode.contains(part));
        assert!(!real || (!inexact && (!arithmetic || opcode.contains(".rn."))), "{name} has {opcode}");
    }
}

#[test]
fn every_example_and_entry_assembles_without_fusing_flushing_or_spilling() {
    let ptxas = std::env::var_os("PTXAS").unwrap_or("ptxas".into());
    let present = std::process::Command::new(&ptxas).arg("--version").output().is_ok();
    if !present {
        assert!(std::env::var_os("CI").is_none(), "ptxas is missing");
        common::skip("ptxas is missing; scripts/test installs it");
    }
    all_programs().into_par_iter().for_each(|(name, subject)| {
        let device = Device::plan(&subject.program().unwrap()).unwrap();
        let total = |part: fn(&rung::internal::kernels::gpu::KernelReport) -> f64| -> f64 {
            device.kernels().map(|kernel| part(kernel) * kernel.launches as f64).sum()
        };
        let work = total(|kernel| kernel.work);
        let lone = total(|kernel| kernel.lone_work);
        assert!(work < 1e5 || lone < 0.5 * work, "{name} leaves {lone} of {work} instructions on one thread");
        let ptx = device.ptx();
        assert_exact(&name, &ptx);
        if !present {
            return;
        }
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("all.ptx"), ptx).unwrap();
        let output = std::process::Command::new(&ptxas)
            .current_dir(&folder)
            .args(["-arch=sm_80", "-v", "all.ptx"])
            .output()
            .unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{name}: {log}");
        for kernel in device.kernels().filter(|kernel| kernel.work * kernel.launches as f64 >= 0.01 * work) {
            let usage = log
                .split(&format!("Function properties for {}\n", kernel.name))
                .nth(1)
                .unwrap()
                .lines()
                .next()
                .unwrap();
            assert!(usage.contains(" 0 bytes spill stores"), "{name}, {}: {usage}", kernel.name);
        }
    });
}

#[test]
fn code_too_long_for_one_module_is_refused() {
    let subject =
        schedule("word i32\nmem x[99]; input x\nunroll i in 0..501_000 { x[i * i % 97] += x[i % 89] }\noutput x");
    let host = rung::internal::kernels::Host::plan(program(&subject), Default::default()).unwrap();
    for error in [host.llvm().unwrap_err(), Device::plan(program(&subject)).err().unwrap()] {
        assert!(error.message.contains("and may have 500000"), "{error}");
    }
}
