//! Replaces a file so that a crash or a full disk leaves the old contents or the new, never a part.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

/// A symbolic link stays a link, and an existing file keeps its mode.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let (target, old) = match dunce::canonicalize(path) {
        Ok(target) => (target, Some(fs::metadata(path)?)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (std::path::absolute(path)?, None),
        Err(error) => return Err(error),
    };
    match &old {
        Some(old) if !old.is_file() => return Err(io::Error::other("it is not a regular file")),
        Some(old) if old.permissions().readonly() => return Err(io::Error::other("it is read-only")),
        _ => {}
    }
    let folder = target.parent().unwrap_or(&target);
    // A plain `create_new` gives a new file the user's umask, where a temporary file would be private.
    let mut new = tempfile::Builder::new().prefix(".cudalint-").make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        keep_owner(new.as_file(), &old);
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file_mut().write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(&target)?;
    Ok(())
}

/// Matters when root edits a user's checkout, as in a container. Others may not give files away, and need not.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid()));
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn keeps_mode_and_link_and_leaves_nothing_behind() {
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("a.cu"), folder.path().join("link.cu"));
        fs::write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o751)).unwrap();
        symlink("a.cu", &link).unwrap();

        write(&link, b"new").unwrap();

        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o751);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn refuses_a_read_only_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o444)).unwrap();
        assert_eq!(write(file.path(), b"new").unwrap_err().to_string(), "it is read-only");
    }
}
