#!/usr/bin/env python3
"""Packs the VS Code extension. It depends on no npm package, so this needs only Python."""

import argparse
import json
import sys
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

HERE = Path(__file__).resolve().parent

CONTENT_TYPES = """<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
  <Default Extension=".js" ContentType="application/javascript"/>
  <Default Extension=".json" ContentType="application/json"/>
  <Default Extension=".vsixmanifest" ContentType="text/xml"/>
</Types>
"""

MANIFEST = """<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="{name}" Version="{version}" Publisher="{publisher}"/>
    <DisplayName>{displayName}</DisplayName>
    <Description>{description}</Description>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="{vscode}"/>
    </Properties>
  </Metadata>
  <Installation>
    <InstallationTarget Id="Microsoft.VisualStudio.Code"/>
  </Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
  </Assets>
</PackageManifest>
"""


def pack(output: Path) -> None:
    package = json.loads((HERE / "package.json").read_text(encoding="utf-8"))
    fields = {key: escape(str(value)) for key, value in (package | package["engines"]).items()}
    files = {"[Content_Types].xml": CONTENT_TYPES, "extension.vsixmanifest": MANIFEST.format(**fields)}
    for path in sorted([*HERE.glob("*.json"), *HERE.glob("vscode/*.js")]):
        files[f"extension/{path.relative_to(HERE)}"] = path.read_text(encoding="utf-8")
    with zipfile.ZipFile(output, "w") as archive:
        for name, text in files.items():
            entry = zipfile.ZipInfo(name)  # It has a fixed date, so equal sources give equal archives.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, text, zipfile.ZIP_DEFLATED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=Path("dslc.vsix"), help="default: dslc.vsix")
    output = parser.parse_args().output
    try:
        pack(output)
    except OSError as error:
        sys.exit(f"pack.py: {error}")
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
