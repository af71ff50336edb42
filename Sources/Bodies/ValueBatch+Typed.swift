package import Core
package import JSON

extension ValueBatch {
  /// Refuses the values of a whole body unless they all have the type.
  package func check(against type: ValueType) throws(BodyError) {
    for index in indices {
      do { try type.check(JSON(minified: self[index].span)) } catch {
        throw BodyError(error, inValueAt: index)
      }
    }
  }

  /// Adds the value of one line or event of an upload, which `read` appends, unless it lacks the type.
  mutating func append(
    requiring type: ValueType?, _ read: (inout ValueBatch) throws(BodyError) -> Void
  ) throws(BodyError) {
    guard let type else { return try read(&self) }
    var single = ValueBatch()
    try read(&single)
    guard !single.isEmpty else { return }
    do { try type.check(JSON(minified: single.bytes)) } catch { throw BodyError(error) }
    append { $0 += single.bytes }
  }
}
