import * as z from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

/** Keeps only what every host understands: one `type` per property, and no unions or references. */
function plain(schema: Schema): Schema {
  const { type, description, properties, items, required, additionalProperties, minimum, maximum } = {
    ...schema.anyOf?.[0],
    ...schema,
  };
  const isSchema = (value: unknown): value is Schema => !!value && typeof value === 'object';
  return {
    type: [type].flat()[0],
    description,
    enum: schema.enum,
    minimum: minimum === Number.MIN_SAFE_INTEGER ? undefined : minimum,
    maximum: maximum === Number.MAX_SAFE_INTEGER ? undefined : maximum,
    properties:
      properties &&
      Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, plain(field as Schema)])),
    items: isSchema(items) ? plain(items) : undefined,
    additionalProperties: isSchema(additionalProperties) ? plain(additionalProperties) : undefined,
    required,
  };
}

export function inputSchema(input: z.ZodObject): Schema & { type: 'object' } {
  // Through JSON, which drops the undefined fields.
  return JSON.parse(JSON.stringify(plain(z.toJSONSchema(input, { io: 'input' }))));
}
