// outcomes: hit 5
// check: series
data {
  int<lower=0> N;
  array[N] int<lower=0, upper=1> hit;
}
parameters {
  real a;
  real<lower=0, upper=1> p;
}
model {
  a ~ normal(0, 1);  // prior
  p ~ beta(2, 3);  // prior
  real value = 0.5;
  for (i in 1:N) {
    hit[i] ~ bernoulli_logit(4 * (value - 0.5) + a);
    value += p * (hit[i] - value);
  }
}
