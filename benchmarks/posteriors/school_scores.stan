// Varying intercepts, non-centred: about 90 parameters.
data {
  int<lower=0> N;
  int<lower=1> J;
  array[N] int<lower=1, upper=J> school;
  vector[N] x;
  vector[N] y;
}
parameters {
  real mu;
  real beta;
  real<lower=0> tau;
  real<lower=0> sigma;
  vector[J] z;
}
transformed parameters {
  vector[J] alpha = mu + tau * z;
}
model {
  mu ~ normal(0, 5);
  beta ~ normal(0, 5);
  tau ~ normal(0, 1);
  sigma ~ normal(0, 1);
  z ~ std_normal();
  y ~ normal(alpha[school] + beta * x, sigma);
}
