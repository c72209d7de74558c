"""The extensions that a file's content can be given, by family."""

PICTURES = frozenset({"jpg", "png", "heic", "avif", "webp", "gif", "tiff", "bmp", "svg"})
AUDIO = frozenset({"wav", "mp3", "m4a", "aac", "ogg", "opus", "flac", "aiff", "amr", "weba"})
VIDEO = frozenset({"mp4", "mov", "webm", "mkv", "avi", "ogv"})
PACKAGES = frozenset({"docx", "pptx", "xlsx", "odt", "odp", "ods", "epub"})
# Plain text keeps one of these from its name, and is otherwise "txt".
PLAIN = frozenset(
    {"txt", "md", "markdown", "rst", "adoc", "org", "tex", "log", "csv", "tsv", "srt", "vtt", "ics", "vcf"}
    | {"json", "jsonl", "ipynb", "xml", "yaml", "yml", "toml", "ini", "cfg", "conf", "diff", "patch", "sql"}
    | {"py", "js", "jsx", "ts", "tsx", "vue", "css", "c", "h", "cpp", "hpp", "cc", "cs", "go", "rs", "java", "kt"}
    | {"swift", "rb", "php", "pl", "lua", "r", "sh", "ps1", "ino"}
)
DOCUMENTS = PACKAGES | PLAIN | {"pdf", "html", "eml"}

TYPES = {
    extension: name
    for name, family in {"image": PICTURES, "audio": AUDIO, "video": VIDEO, "document": DOCUMENTS}.items()
    for extension in family
}
