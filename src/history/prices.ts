import { calcPrice } from "@pydantic/genai-prices";
import { dayMs } from "../common/clock";
import type { Config } from "../config/schema";

export type Tokens = { input: number; output: number; cacheRead: number; cacheWrite: number; cacheWriteHour: number };
type Rates = Tokens;

// Some prices rise with the size of the request. They do so at multiples of this.
const bandTokens = 8000;

/** Dollars for each token. The library is slow, so it is asked for rates once, and not for each request. */
function listRates(model: string, promptTokens: number, at: number): Rates | undefined {
  const name = [model, model.slice(model.lastIndexOf("/") + 1)].find((id) => calcPrice({ input_tokens: 1 }, id));
  if (!name) return undefined;
  const price = (usage: Record<string, number>) =>
    calcPrice({ input_tokens: promptTokens, ...usage }, name, { timestamp: new Date(at) })?.total_price ?? 0;
  const plain = price({});
  const per = (usage: Record<string, number>) => price(usage) / promptTokens;
  return {
    input: plain / promptTokens,
    output: (price({ output_tokens: 1000 }) - plain) / 1000,
    cacheRead: per({ cache_read_tokens: promptTokens }),
    cacheWrite: per({ cache_write_tokens: promptTokens }),
    cacheWriteHour: per({ cache_write_tokens: promptTokens, cache_write_1h_tokens: promptTokens }),
  };
}

/** Returns what prices one request, in dollars. That gives undefined for a model that has no price. */
export function pricer(overrides: Config["prices"]) {
  const known = new Map<string, Rates | undefined>();
  function ratesFor(model: string, band: number, day: number): Rates | undefined {
    const own = Object.hasOwn(overrides, model.toLowerCase()) ? overrides[model.toLowerCase()] : undefined;
    if (!own) return listRates(model, band * bandTokens, (day + 0.5) * dayMs);
    const { input, output, cache_read = input, cache_write = input } = own;
    return {
      input: input / 1e6,
      output: output / 1e6,
      cacheRead: cache_read / 1e6,
      cacheWrite: cache_write / 1e6,
      cacheWriteHour: cache_write / 1e6,
    };
  }
  return (
    model: string,
    at: number,
    { input, output, cacheRead, cacheWrite, cacheWriteHour }: Tokens,
  ): number | undefined => {
    const [band, day] = [Math.ceil((input + cacheRead + cacheWrite) / bandTokens) || 1, Math.floor(at / dayMs)];
    const key = `${model} ${band} ${day}`;
    if (!known.has(key)) known.set(key, ratesFor(model, band, day));
    const rates = known.get(key);
    if (!rates) return undefined;
    const writes = (cacheWrite - cacheWriteHour) * rates.cacheWrite + cacheWriteHour * rates.cacheWriteHour;
    return input * rates.input + output * rates.output + cacheRead * rates.cacheRead + writes;
  };
}
