// outcomes: y 5, hit 5
// check: series
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
  array[N] int<lower=0, upper=1> hit;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(a + 3 * to_vector(hit), s);
  hit ~ bernoulli_logit(b * x);
}
