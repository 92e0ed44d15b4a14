//! `--format junit`: a suite for each file, and a failed test for each finding.

use std::io;

use anyhow::Result;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Repository, full_message};
use crate::document::Position;
use crate::escape::printable;
use crate::report::{Diagnostic, Report, severity_name};

type Xml = Writer<Vec<u8>>;

pub fn render(report: &Report, repository: &Repository) -> Result<String> {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let count = report.diagnostics.len();
    counted(&mut xml, "testsuites", "cudalint", count, |xml| {
        // Some services take a report with no test for a failure.
        if count == 0 {
            return counted(xml, "testsuite", "cudalint", 0, |xml| {
                let names = [("name", "no findings"), ("classname", "cudalint")];
                xml.create_element("testcase").with_attributes(names).write_empty().map(drop)
            });
        }
        report.diagnostics.chunk_by(|a, b| a.place.document.path == b.place.document.path).try_for_each(|in_file| {
            let path = text(&String::from_utf8_lossy(&repository.path_of(&in_file[0].place.document.path)));
            counted(xml, "testsuite", &path, in_file.len(), |xml| {
                in_file.iter().try_for_each(|it| case(xml, it, &path))
            })
        })
    })?;
    Ok(String::from_utf8(xml.into_inner())? + "\n")
}

/// XML has no way to write a control code or these two.
fn text(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn counted(
    xml: &mut Xml,
    element: &str,
    name: &str,
    failures: usize,
    inside: impl FnOnce(&mut Xml) -> io::Result<()>,
) -> io::Result<()> {
    let (tests, failures) = (failures.max(1).to_string(), failures.to_string());
    let attributes = [("name", name), ("tests", &tests), ("failures", &failures), ("errors", "0")];
    xml.create_element(element).with_attributes(attributes).write_inner_content(inside).map(drop)
}

fn case(xml: &mut Xml, diagnostic: &Diagnostic, path: &str) -> io::Result<()> {
    let Position { line, column } = diagnostic.place.start();
    // Services keep one test of each name.
    let name = format!("{} at {line}:{column} ({})", diagnostic.rule, diagnostic.identity.fingerprint);
    let related = diagnostic.related.iter().map(|(place, message)| format!("{place}: {message}"));
    let own = format!("{}: {}", diagnostic.place, full_message(diagnostic));
    let details = Vec::from_iter(own.lines().map(text).chain(related.map(|it| text(&it)))).join("\n");
    let message = text(&diagnostic.message);
    let failure = |xml: &mut Xml| {
        let attributes = [("type", severity_name(diagnostic.severity)), ("message", &message)];
        xml.create_element("failure").with_attributes(attributes).write_text_content(BytesText::new(&details)).map(drop)
    };
    xml.create_element("testcase")
        .with_attributes([("name", &*name), ("classname", path)])
        .write_inner_content(failure)
        .map(drop)
}
