// One program for all faults, so that they share one C++ compile.
data {
  int<lower=0> N;
  vector[N] y;
  int refuse;
  int work;
}
parameters {
  real mu;
}
model {
  mu ~ std_normal();
  if (refuse) reject("this model refuses");
  y ~ normal(mu, 1);
}
generated quantities {
  real noise = std_normal_rng();
  real twice = 2 * mu;
  real toil = mu;
  for (i in 1 : work) toil = cos(toil);
}
