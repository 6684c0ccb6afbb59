import { block, loop, ref, step, workflow } from "echolot";

export default workflow("Book a fleet")
  .describe("Finds a berth for each boat of a visiting fleet, and saves the plan as CSV.")
  .offer()
  .accepts({
    boats: {
      type: "array",
      description: "The boats to find berths for.",
      items: {
        type: "object",
        properties: {
          name: { type: "string", description: "The boat's name." },
          metres: { type: "number", description: "Its length." },
        },
        required: ["name", "metres"],
      },
    },
  })
  .returns({ type: "object", properties: { plan: { type: "array" }, file: { type: "string" } } })
  .run([
    // The longest have the fewest berths to choose from.
    step("jsonata.transform", "Longest first").with({ expression: "[$^(>metres)]", payload: ref("boats") }).as("queue"),
    loop({ each: ref("queue"), as: "boat" }, [
      step("flow.book-best-berth", "Book").with({ boat: ref("boat.name"), metres: ref("boat.metres") }).as("outcome"),
      block("value", "Row").with({ value: { boat: ref("boat.name"), outcome: ref("outcome") } }),
    ]).as("plan"),
    block("write-file", "Save the plan").with({ path: "reports/fleet.csv" }).as("file"),
  ]);
