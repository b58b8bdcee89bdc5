//! Cranelift, on a thread of its own, so that no tick waits for it.

use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, Sender, channel};

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;

use crate::graph::Graph;
use crate::helpers::Helpers;
use crate::translate::translate;

/// One function's machine code.
pub(crate) struct Code {
    module: Option<Box<JITModule>>,
    pub address: usize,
    pub is_worth_entering: bool,
}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: its address is kept only in the registry that owns it, and `run` holds that while code runs.
            unsafe { module.free_memory() };
        }
    }
}

/// `None` on a processor that Cranelift does not know, or where the system forbids making code.
pub(crate) fn compile(graph: &Graph, helpers: &Helpers) -> Option<Code> {
    let _span = tracing::debug_span!("machine code", ops = graph.nodes.len()).entered();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    let flags = [
        ("opt_level", "speed"),
        ("enable_verifier", verifies),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    let builder = JITBuilder::with_flags(&flags, cranelift_module::default_libcall_names()).ok()?;
    let mut code =
        Code { module: Some(JITModule::new(builder).into()), address: 0, is_worth_entering: graph.is_worth_entering() };
    let module = code.module.as_mut()?;
    let mut context = module.make_context();
    translate(graph, helpers, module.target_config(), &mut context.func)?;
    let id = module.declare_anonymous_function(&context.func.signature).ok()?;
    let defined = module.define_function(id, &mut context);
    debug_assert!(
        !matches!(defined, Err(cranelift_module::ModuleError::Compilation(_))),
        "{defined:?}\n{}",
        context.func
    );
    defined.ok()?;
    module.finalize_definitions().ok()?;
    code.address = module.get_finalized_function(id).expose_provenance();
    Some(code)
}

struct Job {
    graph: Graph,
    helpers: Helpers,
    /// Gone once the code is not wanted any more, as after an edit.
    wanted: std::sync::Weak<()>,
    answer: Sender<Code>,
}

/// The channel closes with nothing in it if there will be no code.
pub(crate) fn compile_in_background(graph: Graph, helpers: Helpers, wanted: std::sync::Weak<()>) -> Receiver<Code> {
    static JOBS: LazyLock<Sender<Job>> = LazyLock::new(|| {
        let (sender, jobs) = channel::<Job>();
        let work = move || {
            for job in jobs.into_iter().filter(|job| job.wanted.strong_count() > 0) {
                if let Some(code) = compile(&job.graph, &job.helpers) {
                    let _ = job.answer.send(code);
                }
            }
        };
        // With no thread the channel is closed, and all code stays interpreted.
        let _ = std::thread::Builder::new().name("machine code".to_owned()).spawn(work);
        sender
    });
    let (answer, receiver) = channel();
    let _ = JOBS.send(Job { graph, helpers, wanted, answer });
    receiver
}
