// Reads [[old, new], …] on stdin, and prints for each pair a map from logical id to the CDK's verdict.
const { fullDiff } = require("@aws-cdk/cloudformation-diff");

const verdicts = JSON.parse(require("fs").readFileSync(0, "utf8")).map(([before, after]) => {
  const impacts = {};
  fullDiff(before, after).resources.forEachDifference((id, change) => (impacts[id] = change.changeImpact));
  return impacts;
});
console.log(JSON.stringify(verdicts));
