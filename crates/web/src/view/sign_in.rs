//! The sign-in form, and the way out again.

use maud::{Markup, html};

use super::shell::Page;
use crate::assets;

pub(crate) fn page(problem: Option<&str>) -> Markup {
    Page { title: "Sign in to kanbridge", scene: None, bundle: &assets::SIGN_IN }.around(html! {
        main.sheet.stack {
            h2 { "Sign in to kanbridge" }
            form.stack method="post" {
                label.field {
                    "Token"
                    input type="password" name="token" required autofocus autocomplete="current-password"
                        placeholder="kb_…" aria-invalid=[problem.map(|_| "true")];
                }
                @if let Some(problem) = problem { p role="alert" { span.chip.danger { (problem) } } }
                p { button.primary { "Sign in" } }
            }
            p.muted { "Whoever runs this server makes you one with " code { "kanbridge token create" } "." }
        }
    })
}

/// For the top bar.
pub(super) fn sign_out_button(name: &str) -> Markup {
    html! { form method="post" action="/sign-out" { button.quiet title={ "Signed in as " (name) } { "Sign out" } } }
}
