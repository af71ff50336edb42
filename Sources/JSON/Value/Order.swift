/// The result of a three-way comparison.
package enum Order: Sendable {
  case ascending, same, descending

  package init<Value: Comparable>(_ left: Value, _ right: Value) {
    self = left < right ? .ascending : left == right ? .same : .descending
  }
}
