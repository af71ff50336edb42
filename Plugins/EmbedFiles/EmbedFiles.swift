import Foundation
import PackagePlugin

/// Builds every file in `Public` into the binary. SwiftPM's own `embedInCode` needs each one named,
/// and loses its folder.
@main
struct EmbedFiles: BuildToolPlugin {
  func createBuildCommands(context: PluginContext, target: any Target) throws -> [Command] {
    let script = context.package.directoryURL.appending(path: "scripts/embed-files")
    let folder = context.package.directoryURL.appending(path: "Public")
    let output = context.pluginWorkDirectoryURL.appending(path: "Asset+All.swift")
    let paths = try FileManager.default.subpathsOfDirectory(atPath: folder.path)
      .filter { $0.wholeMatch(of: /[\w\/-]+\.(css|html|js|json)/) != nil }.sorted()
    return [
      .buildCommand(
        displayName: "Embedding Public", executable: URL(filePath: "/bin/sh"),
        arguments: [script.path, output.path, folder.path] + paths,
        inputFiles: [script] + paths.map { folder.appending(path: $0) }, outputFiles: [output])
    ]
  }
}
