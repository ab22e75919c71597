//! What lies in a studio's folder beside its maps, as far as names and lists tell.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::diagnostics::pattern;
use crate::reader::{Location, extension, portable, stem, tidy};

/// The file in which Tiled looks for a folder's automapping rules.
pub(super) const RULE_LIST: &str = "rules.txt";

/// Parts of maps, images, the sources of levels, exports, notes, and what engines and systems leave in a folder.
const COMPANION_EXTENSIONS: &str = "tsx tsj tx tj tiled-session ldtkl png jpg jpeg gif bmp webp \
    ase aseprite lua csv js tscn txt md meta import uid db ini bak backup old orig tmp \
    bin blend blend1 fbx obj mtl ktx2 tga dds exr hdr psd tres res mat unity prefab";

/// LDtk names each backup's folder after the project's iid and the time.
static SKIPPED_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)^(_*backups?|__MACOSX|node_modules|.+_\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(_\w+)?)$")
});

/// How file managers, sync tools, merge tools and people name a copy. The first group that fits is
/// the original's name.
static COPY: LazyLock<Regex> = LazyLock::new(|| {
    let endings = [
        r"( -)? (copy|kopie|copie|copia|cópia|kopia|копия|副本|コピー|복사본)( \(?\d+\)?)?",
        r" \(.*\bcopy\b.*\)",
        r"[ ._-](bak|backup)([._-]?\d+)?",
        r"\.(old|orig|sync-conflict-.+)",
        r"(?-i:_(BASE|LOCAL|REMOTE)_\d+)",
    ];
    pattern(&format!(r"(?i)^(?:copy (?:\(\d+\) )?of (.+)|(.+?)(?:{}))$", endings.join("|")))
});

/// What people call a folder of earlier versions, which may also be the name of a place.
static ARCHIVE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^_*(old|bak|archived?)[ _-]?\d*$|backup|\bcopy\b"));

/// Whether nobody would take the file for a map.
pub(super) fn is_companion(path: &Path) -> bool {
    let kind = extension(path);
    kind.ends_with('~') || COMPANION_EXTENSIONS.split_whitespace().any(|it| it == kind)
}

/// Whether the folder holds backups or a tool's own files.
pub(super) fn is_skipped_folder(path: &Path) -> bool {
    SKIPPED_FOLDER.is_match(&path.file_name().unwrap_or_default().to_string_lossy())
}

/// Whether an editor's map is an earlier version, if another of its name lies elsewhere.
pub(super) fn may_be_archived(path: &Path) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    extension(path) != "json" && folders.any(|it| ARCHIVE.is_match(&it.to_string_lossy()))
}

/// The file that this one is named as a copy of.
pub(super) fn original_of(path: &Path) -> Option<PathBuf> {
    let name = stem(path);
    let original = COPY.captures(&name)?.iter().skip(1).flatten().next()?.as_str();
    Some(path.with_file_name(original).with_added_extension(path.extension()?))
}

/// Adds the paths in a list of automapping rules to `listed`, and those in the lists that it names.
pub(super) fn read_rule_list(list: &Location, listed: &mut BTreeSet<PathBuf>) {
    if !list.disk.is_file() || !listed.insert(tidy(&list.path)) {
        return;
    }
    let bytes = fs::read(&list.disk).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    // A line in square brackets picks the maps that the following rules apply to.
    let names_a_file =
        |line: &&str| !line.is_empty() && !line.starts_with(['#', '[']) && !line.starts_with("//");
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(names_a_file);
    for file in lines.filter_map(|line| list.find(&portable(line))) {
        if extension(&file.path) == "txt" {
            read_rule_list(&file, listed);
        } else {
            listed.insert(file.path);
        }
    }
}
