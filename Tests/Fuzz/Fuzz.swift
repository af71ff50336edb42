import Glibc

/// The targets of libFuzzer. `WEIR_FUZZ` names one, and a broken expectation is a trap.
private let targets: [String: @Sendable ([UInt8]) -> Void] = [
  "http": fuzzHTTP, "json": fuzzJSON, "jq": fuzzJQ, "definitions": fuzzDefinitions,
  "ids": fuzzEventIDs, "tokens": fuzzTokens, "cookies": fuzzCookies, "keys": fuzzKeySets,
  "rights": fuzzRights, "forwarded": fuzzForwardedAddresses,
]

private let target = getenv("WEIR_FUZZ").flatMap { targets[String(cString: $0)] }

@_cdecl("LLVMFuzzerTestOneInput")
public func testOneInput(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
  guard let target else { fatalError("Set WEIR_FUZZ to one of \(targets.keys.sorted()).") }
  target(Array(UnsafeBufferPointer(start: start, count: count)))
  return 0
}
