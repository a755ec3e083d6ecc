//! From loop nests to LLVM IR, for the host and for a GPU alike.
//!
//! Every routine begins with three pointers: the arena of global arrays, the input and the output.

mod arithmetic;
mod control;
mod memory;
mod values;

use crate::analysis::work;
use crate::ir::*;
use crate::layout::Layout;
use crate::routine::{Entry, HEADER, Lookahead, Routine};
use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::module::{Linkage, Module};
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::{FunctionValue, InstructionOpcode};
use rustc_hash::FxHashMap;
use values::{Built, Code, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Host,
    Ptx,
}

/// How a computed NaN gets its bits. `rfc/machines.md` has the rule, and `run` the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nans {
    /// From the hardware, with a note whenever such bits affect a value that is no NaN.
    Watched,
    /// By the reference's rule, at several instructions for each operation.
    Exact,
}

/// The first words of the arena. Each becomes 1 when its event happens.
#[derive(Clone, Copy)]
pub enum Status {
    /// An integer was divided by zero, or a mode's selector was out of range.
    Stopped,
    SawNan,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub target: Target,
    pub nans: Nans,
    pub optimised: bool,
}

/// In an optimised module, a routine of up to this many instructions is optimised even if it is
/// cold.
const SMALL: usize = 1000;
/// LLVM's number for the calling convention of a PTX kernel.
const PTX_KERNEL: u32 = 71;
/// LLVM's number for a GPU's shared memory.
const SHARED_SPACE: u16 = 3;
/// The pointers with which every routine begins.
const REGIONS: usize = 3;

struct Emitter<'a, 'c> {
    code: &'a Code<'c>,
    unit: &'a Unit,
    layout: &'a Layout,
    options: Options,
    function: FunctionValue<'c>,
    /// Stays in the first block, where stack storage is declared.
    prologue: Builder<'c>,
    regions: [Value<'c>; REGIONS],
    shared: Option<Value<'c>>,
    /// For each `Status`.
    flags: [Flag<'c>; 2],
    values: FxHashMap<Var, Value<'c>>,
    private: FxHashMap<ArrayId, Private<'c>>,
    vector: Option<Vector<'c>>,
    lookahead: Option<&'a Lookahead>,
}

/// The variable that holds a status until the routine ends.
struct Flag<'c> {
    address: Value<'c>,
    /// Whether any statement sets it.
    is_used: std::cell::Cell<bool>,
}

/// An array on the stack.
#[derive(Clone, Copy)]
struct Private<'c> {
    address: Value<'c>,
    /// If it is local to a vector loop.
    lanes: Option<u32>,
    /// That of the vector loop, where the array is declared.
    ragged_depth: usize,
}

/// The vector loop that is being emitted.
#[derive(Clone, Copy)]
struct Vector<'c> {
    counter: Var,
    lanes: u32,
    /// The active lanes, unless all are.
    mask: Option<Value<'c>>,
    /// The loops that have been entered whose trips differ between the lanes.
    ragged_depth: usize,
}

pub fn module<'c>(
    context: &'c Context,
    unit: &Unit,
    layout: &Layout,
    routines: &[Routine],
    options: Options,
) -> Module<'c> {
    let module = context.create_module("rung");
    let code = Code { context, module, builder: context.create_builder() };
    for routine in routines {
        Emitter::new(&code, unit, layout, routine, options)
            .and_then(|mut emitter| emitter.routine(routine))
            .expect("the builder is used rightly");
    }
    debug_assert_eq!(code.module.verify().map_err(|error| error.to_string()), Ok(()));
    code.module
}

/// A routine that takes this many integers after its three pointers.
fn declare<'c>(code: &Code<'c>, target: Target, name: &str, integers: usize) -> FunctionValue<'c> {
    declare_with(code, target, name, vec![code.int_type(64).into(); integers])
}

fn declare_with<'c>(
    code: &Code<'c>,
    target: Target,
    name: &str,
    rest: Vec<BasicMetadataTypeEnum<'c>>,
) -> FunctionValue<'c> {
    code.module.get_function(name).unwrap_or_else(|| {
        let mut parameters = vec![code.context.ptr_type(target.global_space()).into(); REGIONS];
        parameters.extend(rest);
        let kind = code.context.void_type().fn_type(&parameters, false);
        let function = code.module.add_function(name, kind, None);
        add_attribute(code.context, function, "nounwind");
        function
    })
}

/// Whether a routine's parameters are arguments, and not words behind a pointer.
fn is_direct(target: Target, entry: Entry) -> bool {
    target == Target::Ptx || entry.is_function()
}

fn add_attribute(context: &Context, function: FunctionValue, name: &str) {
    let attribute = context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
    function.add_attribute(AttributeLoc::Function, attribute);
}

impl<'a, 'c> Emitter<'a, 'c> {
    fn new(
        code: &'a Code<'c>,
        unit: &'a Unit,
        layout: &'a Layout,
        routine: &Routine<'a>,
        options: Options,
    ) -> Built<Self> {
        let context = code.context;
        let target = options.target;
        let name = routine.entry.name();
        let function = if is_direct(target, routine.entry) {
            declare(code, target, &name, routine.parameters.len())
        } else {
            let pointer = context.ptr_type(AddressSpace::default());
            declare_with(code, target, &name, vec![pointer.into()])
        };
        if target == Target::Ptx {
            // A function may hold a barrier, and every thread of a block must reach the same one.
            add_attribute(context, function, "convergent");
            if routine.entry.is_function() {
                add_attribute(context, function, "noinline");
            }
        }
        let mut options = options;
        if options.optimised && !routine.hot && work::size(routine.body) > SMALL {
            options.optimised = false;
            add_attribute(context, function, "optnone");
            add_attribute(context, function, "noinline");
        }
        let prologue = context.create_builder();
        let first = context.append_basic_block(function, "");
        let second = context.append_basic_block(function, "");
        prologue.position_at_end(first);
        prologue.position_before(&prologue.build_unconditional_branch(second)?);
        code.builder.position_at_end(second);
        let flag = || -> Built<_> {
            let flag = prologue.build_alloca(code.int_type(1), "")?;
            code.builder.build_store(flag, code.int(1, 0))?;
            Ok(Flag { address: flag.into(), is_used: false.into() })
        };
        Ok(Emitter {
            code,
            unit,
            layout,
            options,
            function,
            flags: [flag()?, flag()?],
            prologue,
            regions: std::array::from_fn(|at| function.get_params()[at]),
            shared: None,
            values: FxHashMap::default(),
            private: FxHashMap::default(),
            vector: None,
            lookahead: routine.lookahead,
        })
    }

    fn routine(&mut self, routine: &Routine) -> Built<()> {
        let code = self.code;
        let arguments = self.function.get_params();
        let word = |at: usize, kind| {
            // It is two cells wide.
            let address = code.advance(arguments[REGIONS], code.int(64, 2 * at as i64));
            code.load(kind, address)
        };
        let integer = |at| word(at, code.int_type(64));
        let direct = is_direct(self.options.target, routine.entry);
        for (at, &parameter) in routine.parameters.iter().enumerate() {
            let value = if direct { arguments[REGIONS + at] } else { integer(HEADER + at)? };
            self.values.insert(parameter, value);
        }
        match (routine.entry, routine.body) {
            (Entry::Slice(_), [Stmt::Loop(repeat)]) => self.counted(repeat, integer(0)?, integer(1)?)?,
            (Entry::Threads { kernel, block, thread, threads, shared_words }, body) => {
                if direct {
                    self.enter_device(kernel, [block, thread], threads, shared_words)?;
                } else {
                    self.values.insert(block, integer(0)?);
                    self.values.insert(thread, integer(1)?);
                    let pointer = code.context.ptr_type(AddressSpace::default());
                    self.shared = Some(word(2, pointer.into())?);
                }
                self.body(body)?;
            }
            (_, body) => self.body(body)?,
        }
        self.store_status(Status::Stopped)?;
        self.store_status(Status::SawNan)?;
        code.builder.build_return(None)?;
        Ok(())
    }

    fn store_status(&mut self, status: Status) -> Built<()> {
        let code = self.code;
        let flag = &self.flags[status as usize];
        if !flag.is_used.get() {
            return Ok(());
        }
        let address = code.advance(self.regions[0], code.int(64, status as i64));
        let note = |_: &mut Self| code.store(address, code.int(32, 1));
        self.branch(code.load(code.int_type(1), flag.address)?, note, |_| Ok(()))
    }

    fn enter_device(&mut self, kernel: usize, vars: [Var; 2], threads: u32, shared_words: i64) -> Built<()> {
        let code = self.code;
        let context = self.code.context;
        self.function.set_call_conventions(PTX_KERNEL);
        // The size of a block bounds the registers that each thread may take.
        for (key, value) in [("kernel", 1), ("maxntidx", threads), ("minctasm", 1)] {
            let function = self.function.as_global_value().as_pointer_value();
            let key = context.metadata_string(key);
            let value = code.int(32, value.into());
            let note = context.metadata_node(&[function.into(), key.into(), value.into()]);
            code.module.add_global_metadata("nvvm.annotations", &note).expect("it is a node");
        }
        for (var, register) in vars.into_iter().zip(["ctaid", "tid"]) {
            let name = format!("llvm.nvvm.read.ptx.sreg.{register}.x");
            let narrow = code.intrinsic(&name, &[], &[])?.try_as_basic_value().unwrap_basic();
            self.values.insert(var, code.cast(InstructionOpcode::ZExt, narrow, code.int_type(64))?);
        }
        if shared_words > 0 {
            let kind = context.i32_type().array_type(shared_words as u32);
            let name = format!("shared{kernel}");
            let shared = code.module.add_global(kind, Some(SHARED_SPACE.into()), &name);
            shared.set_linkage(Linkage::Internal);
            shared.set_initializer(&kind.get_undef());
            shared.set_alignment(4 * crate::layout::VECTOR as u32);
            self.shared = Some(shared.as_pointer_value().into());
        }
        Ok(())
    }
}
