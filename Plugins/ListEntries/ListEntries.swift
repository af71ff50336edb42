import Foundation
import PackagePlugin

/// Writes the catalogue's list of sources and operators, so that adding one touches one file.
@main
struct ListEntries: BuildToolPlugin {
  func createBuildCommands(context: PluginContext, target: any Target) -> [Command] {
    let script = context.package.directoryURL.appending(path: "scripts/list-entries")
    let list = context.pluginWorkDirectoryURL.appending(path: "Catalogue+Listings.swift")
    let sources = target.sourceModule?.sourceFiles(withSuffix: "swift").map(\.url) ?? []
    return [
      .buildCommand(
        displayName: "Listing the catalogue", executable: URL(filePath: "/bin/sh"),
        arguments: ([script, list] + sources).map(\.path),
        inputFiles: [script] + sources, outputFiles: [list])
    ]
  }
}
