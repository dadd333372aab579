// outcomes: hit 3
// check: units
// data: {"hit": [1, -1, 0, 1, -1]}
// oracle adds: if (min(hit[{1, 3, 4}]) < 0) reject("");
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=-1, upper=1> hit;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) {
    if (hit[i] != -1) hit[i] ~ bernoulli_logit(a + x[i]);
  }
}
