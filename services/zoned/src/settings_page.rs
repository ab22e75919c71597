//! Keeps `docs/settings.md` in step with the flags.

use std::fmt::Write;

use clap::{Arg, Command};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");

/// What stands above it is written by hand.
const MARK: &str = "<!-- Written from the flags by `ZONED_WRITE_DOCS=1 cargo test --workspace --lib settings_page`. -->\n";

const SERVERS: [&str; 3] = ["dev", "gateway", "node"];

/// A flag's section, its row without the commands, and the commands that have it.
type Rows = Vec<(String, [String; 3], Vec<String>)>;

fn collect(command: &Command, path: &str, rows: &mut Rows) {
    for flag in command.get_arguments().filter(|it| it.get_long().is_some()) {
        let section = match path.split(' ').next().unwrap_or_default() {
            "" => "Every command",
            name if SERVERS.contains(&name) => flag.get_help_heading().unwrap_or("Servers"),
            "admin" => "`zoned admin`",
            _ => "Other commands",
        };
        let cells = cells(flag);
        match rows.iter_mut().find(|it| it.1 == cells) {
            Some((.., commands)) => commands.push(path.into()),
            None => rows.push((
                section.into(),
                cells,
                vec![if path.is_empty() { "all" } else { path }.into()],
            )),
        }
    }
    command
        .get_subcommands()
        .for_each(|it| collect(it, format!("{path} {}", it.get_name()).trim(), rows));
}

fn cells(flag: &Arg) -> [String; 3] {
    let help = flag.get_help().map(ToString::to_string).unwrap_or_default().replace('|', "\\|");
    let defaults =
        Vec::from_iter(flag.get_default_values().iter().map(|it| it.to_string_lossy())).join(",");
    let (help, default) = match help.split_once(" [default: ") {
        Some((help, default)) => (help, default.trim_end_matches(']').to_owned()),
        None if flag.is_required_set() => (&*help, "required".into()),
        None => (&*help, if defaults.is_empty() { defaults } else { format!("`{defaults}`") }),
    };
    let value =
        flag.get_value_names().and_then(<[_]>::first).filter(|_| flag.get_action().takes_values());
    let value = value.map(|it| format!(" {it}")).unwrap_or_default();
    [format!("`--{}{value}`", flag.get_long().unwrap_or_default()), default, help.into()]
}

fn tables(command: &Command) -> String {
    let (mut rows, mut text) = (Rows::new(), String::new());
    collect(command, "", &mut rows);
    while let Some((section, ..)) = rows.first().cloned() {
        write!(
            text,
            "\n## {section}\n\n| Flag | Commands | Default | Meaning |\n|---|---|---|---|\n"
        )
        .unwrap();
        for (_, [flag, default, help], commands) in rows.extract_if(.., |it| it.0 == section) {
            writeln!(text, "| {flag} | {} | {default} | {help} |", commands.join(", ")).unwrap();
        }
    }
    text
}

#[test]
fn the_manual_lists_every_flag() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let current =
        [page.split_once(MARK).unwrap().0, MARK, &tables(&crate::cli::command())].concat();
    if std::env::var_os("ZONED_WRITE_DOCS").is_some() {
        std::fs::write(PAGE, current).unwrap();
    } else {
        assert!(page == current, "docs/settings.md is out of date: {MARK}");
    }
}
