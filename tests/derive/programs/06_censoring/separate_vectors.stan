// outcomes: y 5, v 4
// check: units
// replicates: unchecked
data {
  int<lower=0> N;
  int<lower=0> M;
  vector[N] y;
  vector[M] v;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  y ~ normal(a, s);
  target += normal_lccdf(v | a, s);
}
