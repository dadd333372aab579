// outcomes: y 5
// oracle adds: if (min(y) < L || max(y) > U) reject("");
data {
  int<lower=0> N;
  real L;
  real U;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += normal_lpdf(y[i] | a, 2 * s) - log(normal_cdf(U | a, 2 * s) - normal_cdf(L | a, 2 * s));
}
