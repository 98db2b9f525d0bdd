//! Which tools a process offers. One filter decides both what is listed and what can be called.

use std::sync::{Arc, OnceLock};

use kanbridge_model::{Code, Error, Result, TrackerKind, guard, quoted};
use kanbridge_service::{Caller, Role, Service};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{app, arguments, schema, text, tools};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Toolset {
    Facts,
    Flow,
    Work,
    Plane,
}

/// What calling a tool does, which decides its annotations and whether a read-only process has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Reads,
    /// Only adds, and adds again when repeated.
    Adds,
    /// Loses nothing, and a repeat changes nothing more.
    Sets,
    /// Can replace or hide what someone wrote.
    Overwrites,
}

type Run = Box<dyn Fn(&Service, &Caller<'_>, JsonObject) -> Result<Value> + Send + Sync>;

pub(crate) struct Tool {
    pub name: &'static str,
    description: &'static str,
    effect: Effect,
    /// Built on first use, so that one call from a shell does not pay for the whole catalogue.
    input: OnceLock<Arc<JsonObject>>,
    make_input: fn() -> JsonObject,
    /// Arguments that no tracker in use takes.
    needless: &'static [&'static str],
    output: fn() -> Arc<JsonObject>,
    run: Run,
    /// Sees the arguments as they were sent.
    pub prepare: fn(&mut JsonObject),
    pub render: fn(&Value) -> String,
    /// For a tool whose failures have a shape of their own.
    pub failure: Option<fn(&Error) -> Value>,
    has_app: bool,
}

pub struct Catalogue {
    tools: Vec<Tool>,
    read_only: bool,
}

impl Toolset {
    pub const USUAL: [Self; 3] = [Self::Facts, Self::Flow, Self::Work];

    /// Reads a comma-separated list.
    pub fn parse_all(text: &str) -> Result<Vec<Self>> {
        let parse = |word: &str| match word.to_lowercase().as_str() {
            "facts" => Ok(Self::Facts),
            "flow" => Ok(Self::Flow),
            "work" => Ok(Self::Work),
            "plane" => Ok(Self::Plane),
            _ => Err(Error::invalid(format!("no toolset is called {}; use facts, flow, work or plane", quoted(word)))),
        };
        text.split(',').map(str::trim).filter(|word| !word.is_empty()).map(parse).collect()
    }
}

impl Tool {
    /// The schemas come from the types that `run` takes and returns.
    pub(crate) fn new<A, R>(
        name: &'static str,
        effect: Effect,
        description: &'static str,
        run: fn(&Service, &Caller<'_>, &A) -> Result<R>,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        let run: Run = Box::new(move |service, caller, args| {
            let args = serde_path_to_error::deserialize(Value::Object(args))
                .map_err(|error| Error::invalid(error.to_string()))?;
            Ok(serde_json::json!(run(service, caller, &args)?))
        });
        let (make_input, output) = (schema::input::<A>, schema::output::<R>);
        Self {
            name,
            description,
            effect,
            input: OnceLock::new(),
            make_input,
            needless: tools::kanboard::arguments(name),
            output,
            run,
            prepare: |_| {},
            render: text::compact,
            failure: None,
            has_app: false,
        }
    }

    /// A client that can will show the MCP App with the result.
    pub(crate) fn shown_in_app(self) -> Self {
        Self { has_app: true, ..self }
    }

    fn input(&self) -> &Arc<JsonObject> {
        self.input.get_or_init(|| {
            let mut schema = (self.make_input)();
            if let Some(Value::Object(properties)) = schema.get_mut("properties") {
                properties.retain(|name, _| !self.needless.contains(&name.as_str()));
            }
            Arc::new(schema)
        })
    }

    pub(crate) fn call(&self, service: &Service, caller: &Caller<'_>, mut args: JsonObject) -> Result<Value> {
        (self.prepare)(&mut args);
        let result = arguments::normalise(self.input(), args).and_then(|args| (self.run)(service, caller, args));
        tracing::debug!(tool = self.name, code = result.as_ref().err().map(|error| error.code.word()), "tool call");
        result
    }

    /// The facts, and the same in text for clients that show only that.
    pub(crate) fn respond(&self, service: &Service, caller: &Caller<'_>, args: JsonObject) -> Result<CallToolResult> {
        let facts = match (self.call(service, caller, args), self.failure) {
            (Err(error), Some(failure)) => return Ok(CallToolResult::structured_error(failure(&error))),
            (facts, _) => facts?,
        };
        let mut result = CallToolResult::success(vec![ContentBlock::text((self.render)(&facts))]);
        result.structured_content = Some(facts);
        Ok(result)
    }

    pub(crate) fn writes(&self) -> bool {
        self.effect != Effect::Reads
    }

    fn listing(&self) -> rmcp::model::Tool {
        let annotations = ToolAnnotations::new()
            .read_only(self.effect == Effect::Reads)
            .destructive(self.effect == Effect::Overwrites)
            .idempotent(matches!(self.effect, Effect::Reads | Effect::Sets));
        let mut tool = rmcp::model::Tool::new(self.name, self.description, Arc::clone(self.input()))
            .with_raw_output_schema((self.output)())
            .with_annotations(annotations);
        if self.has_app {
            tool.meta.get_or_insert_default().insert("ui".into(), serde_json::json!({ "resourceUri": app::URI }));
        }
        tool
    }
}

impl Catalogue {
    pub fn new(toolsets: &[Toolset], read_only: bool) -> Self {
        let chosen = [Toolset::Facts, Toolset::Flow, Toolset::Work, Toolset::Plane]
            .into_iter()
            .filter(|set| toolsets.contains(set));
        Self { tools: chosen.flat_map(tools::of).collect(), read_only }
    }

    /// Adds the tools and arguments that only these trackers need.
    #[must_use]
    pub fn serving(mut self, trackers: &[TrackerKind]) -> Self {
        if !trackers.iter().any(|tracker| tracker.capabilities().amendments) {
            return self;
        }
        let (search, hint) = tools::kanboard::SEARCH_HINT;
        for tool in &mut self.tools {
            tool.needless = &[];
            tool.description = if tool.name == search { hint } else { tool.description };
        }
        if self.has("create_task") {
            self.tools.extend(tools::kanboard::tools());
        }
        self
    }

    pub(crate) fn without(mut self, names: &[&str]) -> Self {
        self.tools.retain(|tool| !names.contains(&tool.name));
        self
    }

    /// For a server that has no resources, and so no app.
    pub(crate) fn without_app(mut self) -> Self {
        self.tools.iter_mut().for_each(|tool| tool.has_app = false);
        self
    }

    /// An unknown tool is a fault of the protocol. One that is only hidden gets its refusal as a result.
    pub(crate) fn check_known(&self, name: &str) -> Result<(), ErrorData> {
        match self.find(name) {
            Err(error) if error.code == Code::InvalidInput => Err(crate::server::protocol_error(error)),
            _ => Ok(()),
        }
    }

    pub(crate) fn list(&self, role: Role) -> Vec<rmcp::model::Tool> {
        let may_write = !self.read_only && role > Role::Read;
        self.tools.iter().filter(|tool| may_write || tool.effect == Effect::Reads).map(Tool::listing).collect()
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool.name == name)
    }

    /// The tool, unless this process hides it.
    pub(crate) fn find(&self, name: &str) -> Result<&Tool> {
        match self.tools.iter().find(|tool| tool.name == name) {
            Some(tool) if self.read_only && tool.effect != Effect::Reads => Err(guard::read_only_refusal()),
            Some(tool) => Ok(tool),
            None => {
                let nearest = arguments::nearest(name, self.tools.iter().map(|tool| tool.name)).unwrap_or("none");
                Err(Error::invalid(format!(
                    "no tool in the chosen toolsets is called {}; the nearest is {nearest}",
                    quoted(name)
                )))
            }
        }
    }

    /// The failure of a call, in the form that its tool gives it.
    pub fn failure(&self, name: &str, error: &Error) -> Value {
        self.tools.iter().find(|tool| tool.name == name).and_then(|tool| tool.failure).unwrap_or(Error::to_json)(error)
    }

    pub fn call(&self, service: &Service, caller: &Caller<'_>, name: &str, args: JsonObject) -> Result<Value> {
        self.find(name)?.call(service, caller, args)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn as_agents_see_it() -> Vec<Value> {
        let tools = Catalogue::new(&Toolset::USUAL, false).list(Role::Admin).into_iter();
        tools
            .map(|tool| json!({ "name": tool.name, "description": tool.description, "inputSchema": tool.input_schema }))
            .collect()
    }

    #[test]
    fn every_tool_matches_its_snapshot() {
        for tool in Catalogue::new(&[Toolset::Facts, Toolset::Flow, Toolset::Work, Toolset::Plane], false)
            .serving(TrackerKind::ALL)
            .list(Role::Admin)
        {
            let shown =
                format!("{}\n{}\n{}", tool.description.unwrap(), json!(tool.annotations), json!(tool.input_schema));
            insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
                insta::assert_snapshot!(&*tool.name, format!("{shown}\n{}", json!(tool.output_schema)));
            });
        }
    }

    #[test]
    fn the_default_catalogue_costs_an_agent_under_20_kb() {
        let bytes = json!(as_agents_see_it()).to_string().len();
        assert!(bytes < 20_000, "{bytes} bytes");
        assert!(as_agents_see_it().len() <= 40);
    }

    #[test]
    fn a_read_only_process_neither_lists_nor_calls_a_write() {
        let catalogue = Catalogue::new(&Toolset::USUAL, true);

        assert!(
            catalogue
                .list(Role::Admin)
                .iter()
                .all(|tool| tool.annotations.as_ref().unwrap().read_only_hint == Some(true))
        );
        assert_eq!(catalogue.find("create_task").err(), Some(guard::read_only_refusal()));
    }
}
