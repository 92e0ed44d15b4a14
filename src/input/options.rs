//! One project's options: the command line laid over `cudalint.toml`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use cudalint_base::flags::Flags;
use cudalint_events::finding::Severity;
use cudalint_project::settings::Settings;

use super::config::{self, Config, DefaultStream, Item};
use super::database;
use super::disk::Disk;
use super::patterns::Patterns;
use crate::args::{Args, FailOn, Format, macro_argument, macro_name};
use crate::catalog::Catalog;
use crate::paths;
use crate::triage::baseline::{self, Anchor, Baseline};

pub struct Options {
    pub rules: BTreeSet<&'static str>,
    pub severities: BTreeMap<&'static str, Severity>,
    pub fail_on: FailOn,
    pub format: Option<Format>,
    pub settings: Settings,
    pub baseline: Option<Baseline>,
    /// What was wrong, though not enough to stop the run.
    pub notices: Vec<String>,
    ignores_by_path: Vec<(Patterns, Vec<&'static str>)>,
    exclusions: [Patterns; 2],
    force_exclude: bool,
}

impl Options {
    pub fn load(
        args: &Args,
        catalog: &Catalog,
        cwd: &Path,
        root: &Path,
        given: &[PathBuf],
        disk: &Disk,
    ) -> Result<Options> {
        disk.note_inputs([root.join(config::FILE_NAME)]);
        let own = Some(root.join(config::FILE_NAME)).filter(|file| !args.isolated && file.exists());
        let config = match args.config.as_ref().map(|file| paths::absolute(cwd, file)).or(own) {
            Some(file) => {
                let name = paths::relative(&file, cwd);
                let text = disk.read_text(&file).with_context(|| format!("cannot read {name}"))?;
                Config::parse(name, file.parent().unwrap_or(root).to_owned(), text)?
            }
            None => Config::default(),
        };
        let mut options = Options::merge(args, &config, catalog, cwd, root)?;

        let choose = |argument: &Option<PathBuf>, key: &Option<PathBuf>| match (argument, key) {
            (Some(file), _) => Some(paths::absolute(cwd, file)),
            (None, key) => key.as_ref().map(|file| paths::absolute(&config.folder, file)),
        };
        if args.write_baseline.is_none() {
            disk.note_inputs(choose(&None, &config.keys.baseline));
        }
        if let Some(file) = choose(&args.baseline, &config.keys.baseline).filter(|_| args.write_baseline.is_none()) {
            let entries = disk.read_text(&file).map_err(Into::into).and_then(|text| baseline::format::parse(&text));
            let context = || format!("cannot use the baseline {}", paths::relative(&file, cwd));
            options.baseline =
                Some(Baseline::new(entries.with_context(context)?, &Anchor::new(&file, root, given.iter())));
        }
        let chosen = choose(&args.compile_commands, &config.keys.compile_commands);
        if let Some(file) = chosen.clone().or_else(|| database::find(root)) {
            let name = paths::relative(&file, cwd);
            match database::load(&file, root, disk).with_context(|| format!("cannot use {name}")) {
                Ok(database) => {
                    options.settings.flags_by_file = database.flags;
                    options.notices.extend(database.complaint.map(|complaint| format!("{name}: {complaint}")));
                }
                Err(error) if chosen.is_none() => options.notices.push(format!("{error:#}")),
                Err(error) => return Err(error),
            }
        }
        for folder in options.settings.flags.include_dirs.iter().filter(|folder| !folder.is_dir()) {
            options.notices.push(format!("the include folder {} does not exist", paths::relative(folder, cwd)));
        }
        Ok(options)
    }

    /// All that needs no further file.
    fn merge(args: &Args, config: &Config, catalog: &Catalog, cwd: &Path, root: &Path) -> Result<Options> {
        let keys = &config.keys;
        let pattern = |pattern: &str| Patterns::new([pattern], &config.folder, root);
        // One at a time first, so that a bad pattern is refused with its line.
        config.check_all(&keys.exclude, pattern)?;
        let exclusions = [
            Patterns::new(keys.exclude.iter().map(|item| item.get_ref().as_str()), &config.folder, root)
                .map_err(|message| anyhow!("exclude: {message}"))?,
            Patterns::new(args.exclude.iter().map(String::as_str), cwd, root)
                .map_err(|message| anyhow!("--exclude: {message}"))?,
        ];
        let ignores_by_path = keys.per_file_ignores.iter().map(|(glob, rules)| {
            Ok((config.check(glob, pattern)?, config.check_all(rules, |item| catalog.expand(item))?.concat()))
        });
        let severities = keys
            .severity
            .iter()
            .map(|(rule, &level)| Ok((config.check(rule, |name| catalog.find(name))?.name, level.into())));
        Ok(Options {
            rules: selection(args, config, catalog)?,
            severities: severities.collect::<Result<_>>()?,
            fail_on: args.fail_on.or(keys.fail_on).unwrap_or_default(),
            format: keys.format,
            settings: settings(args, config, cwd)?,
            baseline: None,
            notices: Vec::new(),
            ignores_by_path: ignores_by_path.collect::<Result<_>>()?,
            exclusions,
            force_exclude: args.force_exclude || keys.force_exclude,
        })
    }

    /// Whether a file is left out, where `named` is the path on the command line that led to it.
    pub fn excludes(&self, file: &Path, named: &Path) -> bool {
        self.exclusions.iter().any(|patterns| patterns.matches(file, (!self.force_exclude).then_some(named)))
    }

    pub fn reports(&self, rule: &str, file: &Path) -> bool {
        self.rules.contains(rule)
            && !self
                .ignores_by_path
                .iter()
                .any(|(patterns, rules)| rules.contains(&rule) && patterns.matches(file, None))
    }
}

/// The file's `select`, `extend-select` and `ignore` apply in that order, and then the command line's.
fn selection(args: &Args, config: &Config, catalog: &Catalog) -> Result<BTreeSet<&'static str>> {
    let in_file = |items: &[Item]| config.check_all(items, |item| catalog.expand(item)).map(|names| names.concat());
    let in_option = |option: &str, items: &[String]| {
        let names: Result<Vec<_>, _> = items.iter().map(|item| catalog.expand(item)).collect();
        names.map(|names| names.concat()).map_err(|message| anyhow!("{option}: {message}"))
    };
    let keys = &config.keys;
    let layers = [
        (keys.select.as_deref().map(in_file).transpose()?, in_file(&keys.extend_select)?, in_file(&keys.ignore)?),
        (
            args.select.as_deref().map(|items| in_option("--select", items)).transpose()?,
            in_option("--extend-select", &args.extend_select)?,
            in_option("--ignore", &args.ignore)?,
        ),
    ];
    let mut rules: BTreeSet<_> =
        catalog.rules.iter().filter(|rule| rule.enabled_by_default).map(|rule| rule.name).collect();
    for (select, extend, ignore) in layers {
        rules = select.map_or(rules, BTreeSet::from_iter);
        rules.extend(extend);
        rules.retain(|rule| !ignore.contains(rule));
    }
    Ok(rules)
}

fn settings(args: &Args, config: &Config, cwd: &Path) -> Result<Settings> {
    let keys = &config.keys;
    let given = args.include_dirs.iter().map(|folder| paths::absolute(cwd, folder));
    let configured = keys.include_dirs.iter().map(|folder| paths::absolute(&config.folder, folder));
    let mut undefines = config.check_all(&keys.undefines, macro_argument)?;
    undefines.retain(|name| !args.defines.iter().any(|define| macro_name(define) == name));
    Ok(Settings {
        flags: Flags {
            include_dirs: given.chain(configured).collect(),
            defines: [config.check_all(&keys.defines, macro_argument)?, args.defines.clone()].concat(),
            undefines: [undefines, args.undefines.clone()].concat(),
            ..Flags::default()
        },
        flags_by_file: Default::default(),
        other_files: Vec::new(),
        pageable_access: keys.pageable_access,
        per_thread_default_stream: keys.default_stream == DefaultStream::PerThread,
        allocators: keys.allocators.iter().map(Into::into).collect(),
        releasers: keys.releasers.iter().map(Into::into).collect(),
        status_checkers: keys.status_checkers.clone(),
        fix: config.fix_settings()?,
    })
}

#[cfg(test)]
pub mod tests {
    use clap::Parser;
    use cudalint_cuda::MemoryKind;

    use super::*;
    use crate::catalog::tests::catalog;

    pub fn options(toml: &str, arguments: &str) -> Result<Options> {
        let root = Path::new("/project");
        let args = Args::parse_from(["cudalint"].into_iter().chain(arguments.split_whitespace()));
        let config = Config::parse("cudalint.toml".into(), root.into(), toml.into())?;
        Options::merge(&args, &config, &catalog(), root, root)
    }

    /// The sample stands for files that users have: add another beside it, but never change it.
    #[test]
    fn the_first_released_format_still_opens() {
        let options = options(include_str!("../../tests/samples/config-v1.toml"), "-DLATE=1").unwrap();
        assert_eq!(
            Vec::from_iter(options.rules.clone()),
            ["copy-out-of-bounds", "unchecked-cleanup", "unchecked-status"]
        );
        assert_eq!((options.fail_on, options.format), (FailOn::Error, Some(Format::Concise)));
        assert_eq!(options.severities["unchecked-status"], Severity::Error);
        assert!(options.reports("unchecked-status", Path::new("/project/src/a.cu")));
        assert!(!options.reports("unchecked-status", Path::new("/project/tests/unit/a.cu")));
        let vendored = Path::new("/project/third_party/a.cu");
        assert!(options.excludes(vendored, vendored));

        let settings = options.settings;
        assert_eq!(settings.flags.include_dirs, [Path::new("/project/include")]);
        assert_eq!(settings.flags.defines, ["USE_POOL", "TILE=32", "LATE=1"]);
        assert_eq!(settings.flags.undefines, ["NDEBUG"]);
        assert!(settings.pageable_access && settings.per_thread_default_stream);
        let allocator = &settings.allocators[0];
        assert_eq!((allocator.kind, allocator.size, allocator.out), (MemoryKind::Device, Some(1), Some(0)));
        assert_eq!((settings.releasers[0].name.as_str(), settings.releasers[0].pointer), ("arena_free", 1));
        assert_eq!(settings.status_checkers, ["VENDOR_CHECK"]);
    }

    #[test]
    fn the_command_line_wins() {
        let rules = |toml, arguments| Vec::from_iter(options(toml, arguments).unwrap().rules).join(" ");
        assert_eq!(rules("ignore = ['leak']", "--select leak"), "leak");
        assert_eq!(rules("select = ['leak']", "--extend-select unchecked-cleanup"), "leak unchecked-cleanup");
        assert_eq!(rules("select = ['leak', 'unchecked-launch']", "--ignore leak,"), "unchecked-launch");
        assert!(
            !rules("", "").contains("unchecked-cleanup") && rules("", "--select all").contains("unchecked-cleanup")
        );
        assert!(options("undefines = ['A']", "-DA=1").unwrap().settings.flags.undefines.is_empty());
    }

    #[test]
    fn mistakes_are_refused_with_their_line() {
        for (toml, start) in [
            ("\n\nselekt = []", "cudalint.toml:3: unknown field `selekt`"),
            ("ignore = [\n'leek']", "cudalint.toml:2: unknown rule `leek`; the nearest is `leak`"),
            ("[severity]\nleek = 'error'", "cudalint.toml:2: unknown rule `leek`"),
            ("[severity]\nleak = 'fatal'", "cudalint.toml:2: unknown variant `fatal`"),
            ("\nexclude = ['a[']", "cudalint.toml:2: error parsing glob 'a['"),
            ("defines = ['-DX']", "cudalint.toml:1: `-DX` is not a macro's name"),
            ("[[allocators]]\nname = 'f'\nkind = 'pool'\nbytes = 1", "cudalint.toml:4: unknown field `bytes`"),
            ("\nselect = [", "cudalint.toml:2: "),
        ] {
            let message = options(toml, "").err().unwrap().to_string();
            assert!(message.starts_with(start), "{message}");
        }
    }
}
