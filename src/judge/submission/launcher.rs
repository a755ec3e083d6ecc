//! The Python file that the A100 competition takes.

use crate::judge::Entry;
use rung_lang::Result;

pub(super) const NAME: &str = "submission.py";

/// Refuses a program or a file that the competition would.
#[cfg(feature = "llvm")]
pub(crate) fn a100_file(entry: &Entry) -> Result<String> {
    use crate::run::backend::Workload;
    use crate::tasks::mnist::a100;
    use rung_kernels::gpu::{Device, Interface};

    a100::expect_program(&Workload::of(&entry.subject)?, entry.subject.known_word()?)?;
    let file = Device::plan(&*entry.subject.program()?)?.launcher(Interface::Learner)?;
    a100::expect_to_fit(&file)?;
    Ok(file)
}

#[cfg(not(feature = "llvm"))]
pub(crate) fn a100_file(_: &Entry) -> Result<String> {
    Err(rung_lang::Cause::Usage.error("only a build with `--features llvm` can write it"))
}
