// outcomes: hit 5
data {
  int<lower=0> N;
  vector[N] x;
  array[N] int<lower=0, upper=1> hit;
}
parameters {
  real a;
}
model {
  a ~ normal(0, 1);  // prior
  for (i in 1:N) 1 - hit[i] ~ bernoulli_logit(1 + a + x[i]);
}
