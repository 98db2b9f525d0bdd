//! The tools of each toolset. A description says when to use the tool and what an argument's name does not.

mod facts;
mod flow;
pub(crate) mod kanboard;
mod plane;
mod work;

use crate::catalogue::{Tool, Toolset};

pub(crate) fn of(toolset: Toolset) -> Vec<Tool> {
    match toolset {
        Toolset::Facts => facts::tools(),
        Toolset::Flow => flow::tools(),
        Toolset::Work => work::tools(),
        Toolset::Plane => plane::tools(),
    }
}
