import Assets
import Broker
import Core
import JSON
import Log
import Operators

/// The tour that `--demo` loads. Each `Public/demo/NAME.json` defines what lies in `demo.NAME.**`.
struct Demo {
  private struct Part {
    let names: NamePattern
    let definitions: [UInt8]
  }

  private var parts: [Part] = []

  /// No demo.
  init() {}

  /// The parts whose names the store does not use. What it holds must go on being stored.
  init(beside contents: Contents, logger: Logger) {
    let used =
      contents.logs.map(\.state.name) + contents.state.pipelineDefinitions.keys
      + contents.state.groupRecords.keys
    for asset in Asset.all where asset.path.hasPrefix("demo/") && asset.path.hasSuffix(".json") {
      let name = asset.path.dropFirst("demo/".count).dropLast(".json".count)
      guard let names = NamePattern("demo.\(name).**") else { continue }
      if used.contains(where: names.matches)
        || contents.defaults.keys.contains(where: names.contains)
      {
        logger.log(.warning, "the demo leaves out \(names), since the store has such names")
      } else {
        parts.append(Part(names: names, definitions: asset.bytes))
      }
    }
  }

  var names: TransientNames { TransientNames(parts.map(\.names)) }

  /// The port's loop must not be running yet.
  func load(on port: BrokerPort) throws {
    for part in parts {
      let json = try JSON(parsing: part.definitions[...], maxDepth: Limits().jsonDepth)
      var refusal: BrokerError?
      port.editor.load(try Definitions(file: DefinitionNode(json))) { refusal = $0 }
      if let refusal { throw UsageError("--demo cannot load \(part.names): \(refusal.reason)") }
    }
  }
}
