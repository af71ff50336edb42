import Operators
package import Secrets
import Subjects

extension Broker {
  /// The secrets that stored definitions need. The start and `SIGHUP` check these, so whatever else
  /// can name a secret belongs here too.
  package var secretsInUse: [SecretUse] {
    var uses = pipelines.withDefinitions { $0.values.flatMap(\.secretUses) }
    uses += subjects.verifications.flatMap { Verification(stored: $0)?.secrets ?? [] }
    uses += groups.all.flatMap { $0.record.definition.push?.secrets.map(\.use) ?? [] }
    return uses
  }
}
