import Core
import Log
import TestSupport
import Testing

@testable import Subjects

struct CatalogTests {
  @Test(arguments: 1...20)
  func theIndexesAgreeWithTryingEveryNameAndPattern(seed: Int) throws {
    var random = SeededRandom(seed: seed)
    func text(from segments: [String]) -> String {
      (0..<random.number(in: 1...4)).map { _ in random.pick(segments) }.joined(separator: ".")
    }
    let catalog = SubjectCatalog(limit: .max, verifySightings: Gauge())
    var defaults: [NamePattern: SubjectSettings] = [:]
    for step in 1...300 {
      let name = try name(text(from: ["a", "b", "c"]))
      if let old = catalog[name] {
        catalog.remove(old)
      } else {
        catalog.insert(try subject("\(name)"))
      }

      let pattern = try pattern(text(from: ["a", "b", "*"]) + random.pick(["", "", ".**"]))
      var settings = SubjectSettings()
      settings.retention.values = step
      let kept = random.chance(oneIn: 2) ? settings : nil
      #expect(catalog.setDefaults(kept, for: pattern) == (defaults[pattern] != nil))
      defaults[pattern] = kept

      let matching = catalog.subjects.map(\.name).filter(pattern.matches)
      #expect(catalog.subjects(matching: pattern).map(\.name).sorted() == matching.sorted())
      let best = defaults.keys.filter { $0.matches(name) }.min { $0.isMoreSpecific(than: $1) }
      #expect(
        catalog.defaultSettings(for: name) == best.flatMap { defaults[$0] } ?? SubjectSettings())
    }
  }

  @Test func subjectsAndDefaultsShareOneLimit() throws {
    let catalog = SubjectCatalog(limit: 2, verifySightings: Gauge())
    catalog.insert(try subject("a"))
    catalog.setDefaults(SubjectSettings(), for: try pattern("b.*"))
    try catalog.requireRoom(toDefine: [pattern("a"), pattern("b.*")])
    #expect(throws: Refusal.tooManySubjects) { try catalog.requireRoom(for: 1) }
  }

  @Test func everySettingChangesTheDigest() {
    let changes: [(inout SubjectSettings) -> Void] = [
      { _ in }, { $0.kind = .future }, { $0.kind = .replay(count: 1) },
      { $0.kind = .currentValue(initial: nil) }, { $0.kind = .currentValue(initial: [49]) },
      { $0.retention.values += 1 }, { $0.retention.bytes += 1 }, { $0.retention.age = .seconds(1) },
      { $0.whenFull = .block }, { $0.isDurable = false }, { $0.expire = nil },
    ]
    let digests = changes.map { change in
      var settings = SubjectSettings()
      change(&settings)
      return settings.digest
    }
    #expect(Set(digests).count == changes.count)
  }

  @Test func anIdleSubjectExpiresAndADefinedOneStays() throws {
    let bench = Bench()
    try bench.publish("1", to: "used")
    try bench.define("defined") { _ in }
    bench.wait(.hours(25))
    #expect(bench.port.directory.names.map(\.description) == ["defined"])
  }
}
