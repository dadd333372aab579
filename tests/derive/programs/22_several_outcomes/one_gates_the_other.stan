// outcomes: hit 5, y 3
// check: units
// perturb: y
// replicates: unchecked
data {
  int<lower=0> N;
  vector[N] y;
  array[N] int<lower=0, upper=1> hit;
}
parameters {
  real a;
  real<lower=0> s;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  p ~ beta(2, 3);  // prior
  hit ~ bernoulli(p);
  for (i in 1:N) {
    if (hit[i]) y[i] ~ normal(a, s);  // no replicates of y: observed values of hit
  }
}
