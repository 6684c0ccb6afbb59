//! The file that stands in for an upload until a person names another.

use echolot_common::FileContent;
use echolot_workspace::model::BodyFile;

use super::parts::FileParts;

/// The name of the sample file. It lies beside the request.
pub(super) const SAMPLE_UPLOAD: &str = "upload-sample.txt";
pub(super) const SAMPLE_UPLOAD_TEXT: &str = "This stands in for a file to upload.\n";

/// Whether a file is the one that an import puts in the place of an upload, and nobody has written over it.
pub fn is_sample_upload(file: &BodyFile) -> bool {
    let FileContent::OnDisk { path, .. } = &file.content else { return false };
    // Git may have changed its line end.
    let may_be_sample = path.ends_with(SAMPLE_UPLOAD) && file.size <= SAMPLE_UPLOAD_TEXT.len() as u64 + 1;
    may_be_sample && std::fs::read_to_string(path).is_ok_and(|text| text.trim_end() == SAMPLE_UPLOAD_TEXT.trim_end())
}

/// Whether a request's body, or a field of it, is the sample file.
pub(super) fn names_sample_upload(parts: &FileParts) -> bool {
    parts.iter().any(|(_, value)| value["file"] == SAMPLE_UPLOAD || value["stream-from"] == SAMPLE_UPLOAD)
}
