//! A team's server: sign-in, what each token may reach, replicas, and running it.

mod access;
mod http;
mod operation;
mod replicas;
mod sign_in;
mod store_trouble;

use kanbridge_testkit::process::Served;

use crate::world::Setup;

/// `options` are those of `kanbridge token create`.
fn token(setup: &Setup, name: &str, options: &[&str]) -> String {
    let ran = setup.run(&[&["token", "create", name], options].concat());
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.out.strip_suffix('\n').unwrap().to_owned()
}

fn serve(setup: &Setup) -> Served {
    Served::start(&mut setup.command(&["serve", "--port", "0", "--auth", "--toolsets", "facts,flow,work,plane"]))
}
