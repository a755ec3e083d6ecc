//! Presents the values that a program's parameters have.

use rung::lang::number::Number;
use rung::lang::program::{Parameter, Setting};
use serde_json::{Value, json};

pub fn text(parameters: &[Parameter]) -> String {
    let assignments = parameters.iter().map(|parameter| format!("{}={}", parameter.name, parameter.value));
    assignments.collect::<Vec<_>>().join(" ")
}

pub fn json(parameters: &[Parameter]) -> Value {
    parameters.iter().map(|parameter| (parameter.name.to_string(), setting_json(&parameter.value))).collect()
}

fn setting_json(setting: &Setting) -> Value {
    match setting {
        Setting::Number(Number::Int(value)) => json!(value),
        Setting::Number(Number::Real(value)) => json!(value),
        Setting::List(items) => items.iter().map(setting_json).collect(),
    }
}
